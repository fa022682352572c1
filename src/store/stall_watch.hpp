#pragma once

#include <algorithm>

#include "store/store.hpp"

namespace memlease {

// Tells when a transfer that holds item memory must be cut off: it has stalled, and others need
// that memory.
class StallWatch {
 public:
  // The transfer has ended, or holds no item memory.
  void reset() { since_ = kNever; }

  void note_progress(std::size_t bytes) {
    if (since_ == kNever) return;
    moved_ += bytes;
    if (moved_ < kProgressBytes) return;
    moved_ = 0;
    reset();
  }

  // Returns when to ask again, or nothing if it must be cut off.
  std::optional<Time> check(const Store& store, Time now) {
    since_ = std::min(since_, now);
    if (now < since_ + kAllowance || !store.under_pressure(now)) {
      return std::max(since_ + kAllowance, now + kAllowance / 2);
    }
    reset();
    return std::nullopt;
  }

 private:
  // A transfer has stalled if it moves less than this much in this long, which outlasts a lost
  // packet.
  static constexpr std::size_t kProgressBytes = 16 * 1024;
  static constexpr Duration kAllowance = std::chrono::milliseconds(500);

  Time since_ = kNever;
  std::size_t moved_ = 0;
};

}  // namespace memlease
