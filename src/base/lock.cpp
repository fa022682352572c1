#include "base/lock.hpp"

#include <chrono>
#include <thread>

namespace memlease {

void SpinLock::wait() {
  constexpr int kSpins = 100;
  constexpr int kYields = 20;
  for (int round = 0;
       held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
       ++round) {
    if (round < kSpins) {
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    } else if (round < kSpins + kYields) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }
}

}  // namespace memlease
