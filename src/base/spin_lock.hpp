#pragma once

#include <atomic>

namespace memlease {

// For sections of some nanoseconds. A waiter soon yields, in case the holder is off its core.
class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  void wait();

  std::atomic<bool> held_ = false;
};

}  // namespace memlease
