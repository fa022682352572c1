#pragma once

namespace memlease {

// Has a paused session run again soon, on its own thread. Any thread may call it, holding any lock.
class Waker {
 public:
  virtual void wake() = 0;

 protected:
  ~Waker() = default;
};

}  // namespace memlease
