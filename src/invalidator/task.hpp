#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

namespace memlease::invalidator {

// Work on a thread of its own, whose exception is kept for the thread that started it.
class Task {
 public:
  explicit Task(std::function<void(std::stop_token)> work)
      : work_(std::move(work)), outcome_(work_.get_future()), thread_(std::ref(work_)) {}

  bool has_ended() const {
    return outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  void stop() {
    thread_.request_stop();
    if (thread_.joinable()) thread_.join();
  }

  // Waits for the end, and throws what the work threw.
  void rethrow() { outcome_.get(); }

 private:
  std::packaged_task<void(std::stop_token)> work_;
  std::future<void> outcome_;
  std::jthread thread_;
};

// A value that threads share.
template <typename T>
class Shared {
 public:
  T get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  T exchange(T value) {
    const std::lock_guard lock(mutex_);
    return std::exchange(value_, std::move(value));
  }

 private:
  mutable std::mutex mutex_;
  T value_;
};

}  // namespace memlease::invalidator
