#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace memlease {

// Holds a Logger's messages for a language whose log may be written only from its own threads.
// Thread-safe, and safe across fork(), since it has no lock. Past 64 messages it drops the oldest.
class MessageQueue {
 public:
  MessageQueue() = default;
  MessageQueue(const MessageQueue&) = delete;
  MessageQueue& operator=(const MessageQueue&) = delete;
  ~MessageQueue();

  void push(std::string_view message);

  bool empty() const { return !has_news_.load(std::memory_order_relaxed); }

  std::vector<std::string> take();  // Oldest first.

 private:
  std::array<std::atomic<std::string*>, 64> slots_{};
  std::atomic<std::size_t> pushed_ = 0;
  std::atomic<bool> has_news_ = false;
};

}  // namespace memlease
