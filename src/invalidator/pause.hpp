#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace memlease::invalidator {

using Clock = std::chrono::steady_clock;

// Sleeps between tries, twice as long each time up to `longest`.
class Pause {
 public:
  Pause(Clock::duration first, Clock::duration longest) : next_(first), longest_(longest) {}

  // Returns false, at once, if `stop` is requested.
  bool sleep(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    next_ = std::min(next_, longest_);
    std::condition_variable_any().wait_for(lock, stop, next_, [] { return false; });
    next_ *= 2;
    return !stop.stop_requested();
  }

 private:
  Clock::duration next_;
  Clock::duration longest_;
};

// Asks until `is_done` says so: often at first, since most waits are for a commit under way.
template <typename Predicate>
void poll_until(Predicate is_done) {
  Pause pause(std::chrono::microseconds(100), std::chrono::milliseconds(20));
  while (!is_done()) pause.sleep({});
}

}  // namespace memlease::invalidator
