#pragma once

namespace memlease::client {

// Something with locks, threads or sockets, which a child process must not take over as they are.
class ForkAware {
 public:
  virtual void lock_for_fork() = 0;
  virtual void reset_in_child() = 0;  // With the locks held.
  virtual void unlock_after_fork() = 0;

 protected:
  ~ForkAware() = default;
};

// While this lives, `subject` is told of each fork().
class ForkWatch {
 public:
  explicit ForkWatch(ForkAware& subject);
  ForkWatch(const ForkWatch&) = delete;
  ForkWatch& operator=(const ForkWatch&) = delete;
  ~ForkWatch();

 private:
  ForkAware& subject_;
};

// A number that differs between a process and each of its children, once there has been a
// ForkWatch. Unlike getpid(), it costs no system call.
unsigned process_tag();

}  // namespace memlease::client
