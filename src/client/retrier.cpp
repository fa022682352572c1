#include "retrier.hpp"

#include <condition_variable>
#include <csignal>

#include "interrupt.hpp"

namespace memlease::client {
namespace {

// A thread started in this scope takes none of the application's signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

void Retrier::ensure_running() {
  if (running_) return;
  const std::lock_guard lock(mutex_);
  if (running_) return;
  const SignalsBlocked blocked;
  try {
    thread_ = std::make_unique<std::jthread>([this](const std::stop_token& stop) { run(stop); });
    running_ = true;
  } catch (const std::system_error&) {
    running_ = false;  // No thread is to be had now. The next use of a failed server tries again.
  }
}

void Retrier::stop() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<std::jthread> thread = std::move(thread_);
  if (!thread) return;
  lock.unlock();
  thread.reset();
  lock.lock();
  running_ = false;
}

void Retrier::run(const std::stop_token& stop) const {
  const Uninterrupted uninterrupted;
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stopped.wait_for(lock, stop, interval_, [&stop] { return stop.stop_requested(); })) {
    task_(stop);
  }
}

void Retrier::reset_in_child() {
  // The thread is the parent's. It can be neither joined nor detached here.
  [[maybe_unused]] const std::jthread* const abandoned = thread_.release();
  running_ = false;
}

}  // namespace memlease::client
