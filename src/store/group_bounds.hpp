#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/counter.hpp"

namespace memlease {

// Finds an element with a low value without looking at them all: it keeps a lower bound for each
// group of 64. Any thread may call note(), and one at a time search().
class GroupBounds {
 public:
  static constexpr std::int64_t kNone = std::numeric_limits<std::int64_t>::max();

  explicit GroupBounds(std::size_t max_count) : bounds_(max_count / kGroup + 1) {
    for (auto& bound : bounds_) bound = kNone;
  }

  // Call it after an element's value has fallen.
  void note(std::size_t element, std::int64_t value) { lower_to(bounds_[element / kGroup], value); }

  // Offers `take` the elements below `count` whose `value_of` is at most `most`, until it takes
  // one. It goes round from where it last stopped.
  template <typename ValueOf, typename Take>
  bool search(std::size_t count, std::int64_t most, ValueOf value_of, Take take) {
    const std::size_t groups = (count + kGroup - 1) / kGroup;
    for (std::size_t left = groups; left > 0; --left) {
      cursor_ = cursor_ + 1 < groups ? cursor_ + 1 : 0;
      if (bounds_[cursor_] > most) continue;
      bounds_[cursor_] = kNone;
      std::int64_t lowest = kNone;
      bool taken = false;
      for (std::size_t i = cursor_ * kGroup; i < std::min(count, (cursor_ + 1) * kGroup); ++i) {
        const std::int64_t value = value_of(i);
        lowest = std::min(lowest, value);
        taken = taken || (value <= most && take(i));
      }
      lower_to(bounds_[cursor_], lowest);
      if (taken) return true;
    }
    return false;
  }

 private:
  static constexpr std::size_t kGroup = 64;

  std::vector<std::atomic<std::int64_t>> bounds_;
  std::size_t cursor_ = 0;
};

}  // namespace memlease
