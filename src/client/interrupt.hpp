#pragma once

#include <utility>

namespace memlease::client {

// While one of these lives, its thread runs no InterruptCheck. It is for destructors and for the
// background thread, where the check's exception would have nowhere to go.
class Uninterrupted {
 public:
  Uninterrupted() : was_active_(std::exchange(active_, true)) {}
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { active_ = was_active_; }

  static bool is_active() { return active_; }

 private:
  static inline thread_local bool active_ = false;
  const bool was_active_;
};

}  // namespace memlease::client
