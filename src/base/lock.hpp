#pragma once

#include <atomic>
#include <cassert>
#include <mutex>

// Lock contracts, which Clang checks with -Wthread-safety.
#ifdef __clang__
#define LOCK_CONTRACT(contract) __attribute__((contract))
#else
#define LOCK_CONTRACT(contract)
#endif
#define GUARDED_BY(lock) LOCK_CONTRACT(guarded_by(lock))
#define REQUIRES(lock) LOCK_CONTRACT(requires_capability(lock))
// For a class that holds a lock as long as it lives. Its methods call assert_held().
#define HOLDS_FOR_LIFE LOCK_CONTRACT(no_thread_safety_analysis)

namespace memlease {

// For sections of some nanoseconds. A waiter soon yields, in case the holder is off its core.
class LOCK_CONTRACT(capability("lock")) SpinLock {
 public:
  void lock() LOCK_CONTRACT(acquire_capability()) HOLDS_FOR_LIFE {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait();
  }
  void unlock() LOCK_CONTRACT(release_capability()) HOLDS_FOR_LIFE {
    held_.store(false, std::memory_order_release);
  }
  void assert_held() const LOCK_CONTRACT(assert_capability(this)) { assert(held_.load()); }

 private:
  void wait();

  std::atomic<bool> held_ = false;
};

// std::mutex, with the contracts that libstdc++ leaves out.
class LOCK_CONTRACT(capability("mutex")) Mutex {
 public:
  void lock() LOCK_CONTRACT(acquire_capability()) HOLDS_FOR_LIFE { mutex_.lock(); }
  bool try_lock() LOCK_CONTRACT(try_acquire_capability(true)) { return mutex_.try_lock(); }
  void unlock() LOCK_CONTRACT(release_capability()) HOLDS_FOR_LIFE { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

template <typename Lock>
class LOCK_CONTRACT(scoped_lockable) Locked {
 public:
  explicit Locked(Lock& lock) LOCK_CONTRACT(acquire_capability(lock)) : lock_(lock) {
    lock_.lock();
  }
  Locked(Lock& lock, std::adopt_lock_t) REQUIRES(lock) : lock_(lock) {}
  ~Locked() LOCK_CONTRACT(release_capability()) { lock_.unlock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;

 private:
  Lock& lock_;
};

}  // namespace memlease
