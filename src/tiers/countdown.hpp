#pragma once

#include <cstddef>

#include "base/lock.hpp"
#include "base/waker.hpp"

namespace memlease {

// Counts what one connection awaits from the tiers, and wakes it when nothing is left. The tiers
// share it, since they may finish after the connection has gone. Thread-safe.
class Countdown {
 public:
  explicit Countdown(Waker& waker) : waker_(&waker) {}

  void add() {
    const Locked lock(mutex_);
    ++pending_;
  }
  void finish_one() {
    const Locked lock(mutex_);
    assert(pending_ != 0);
    if (--pending_ == 0 && waker_ != nullptr) waker_->wake();
  }
  bool finished() const {
    const Locked lock(mutex_);
    return pending_ == 0;
  }
  // Nobody is woken after this.
  void abandon() {
    const Locked lock(mutex_);
    waker_ = nullptr;
  }

 private:
  mutable Mutex mutex_;
  Waker* waker_ GUARDED_BY(mutex_);
  std::size_t pending_ GUARDED_BY(mutex_) = 0;
};

}  // namespace memlease
