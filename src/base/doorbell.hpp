#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/clock.hpp"

namespace memlease {

// Lets any thread end another's sleep. Ringing costs nothing while that one is awake.
class Doorbell {
 public:
  void ring() {
    if (!listening_) return;
    const std::lock_guard lock(mutex_);
    listening_ = false;
    rung_.notify_one();
  }
  void sleep_until_rung(Duration longest, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    listening_ = true;
    rung_.wait_for(lock, stop, longest, [this] { return !listening_; });
    listening_ = false;
  }

 private:
  std::atomic<bool> listening_ = false;
  std::mutex mutex_;
  std::condition_variable_any rung_;
};

}  // namespace memlease
