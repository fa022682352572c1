#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>

namespace memlease {

// A bound on something that clients can make the server hold. Thread-safe.
class alignas(64) Budget {
 public:
  explicit Budget(std::size_t limit = 0) : limit_(limit) {}

  // What is already taken stays taken.
  void set_limit(std::size_t limit) { limit_ = limit; }
  std::size_t used() const { return used_; }
  bool exhausted() const { return used_ >= limit_; }

  [[nodiscard]] bool try_take(std::size_t amount) {
    for (std::size_t used = used_; used + amount <= limit_;) {
      if (used_.compare_exchange_weak(used, used + amount)) return true;
    }
    return false;
  }
  void take(std::size_t amount) { used_ += amount; }
  void give_back(std::size_t amount) {
    [[maybe_unused]] const std::size_t before = used_.fetch_sub(amount);
    assert(before >= amount);
  }

 private:
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> limit_;
};

// One holder's part of a budget of bytes, given back when this ends. It reports in steps, so that
// small changes write to nothing that threads share.
class Charge {
 public:
  explicit Charge(Budget& budget) : budget_(budget) {}
  ~Charge() {
    if (reported_ != 0) budget_.give_back(reported_);
  }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;

  void set(std::size_t bytes) {
    constexpr std::size_t kStep = 2048;
    if (bytes >= reported_ + kStep) {
      budget_.take(bytes - reported_);
      reported_ = bytes;
    } else if (reported_ >= bytes + kStep) {
      budget_.give_back(reported_ - bytes);
      reported_ = bytes;
    }
  }

 private:
  Budget& budget_;
  std::size_t reported_ = 0;
};

}  // namespace memlease
