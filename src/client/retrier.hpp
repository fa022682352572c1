#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "fork.hpp"

namespace memlease::client {

// Runs a task at intervals, on a thread that exists only once it is needed: a process whose servers
// never fail has none. Thread-safe.
class Retrier final : private ForkAware {
 public:
  using Task = std::function<void(const std::stop_token&)>;

  Retrier(std::chrono::milliseconds interval, Task task)
      : interval_(interval), task_(std::move(task)) {}

  void ensure_running();
  void stop();  // Waits for the thread to end.

 private:
  void run(const std::stop_token& stop) const;

  void lock_for_fork() override { mutex_.lock(); }
  void reset_in_child() override;
  void unlock_after_fork() override { mutex_.unlock(); }

  const std::chrono::milliseconds interval_;
  const Task task_;
  std::mutex mutex_;  // Guards every change to what follows.
  std::atomic<bool> running_ = false;
  std::unique_ptr<std::jthread> thread_;
  ForkWatch fork_watch_{*this};
};

}  // namespace memlease::client
