#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "engine/waker.hpp"

namespace memlease {

// The queue of requests to the warm peer, between sessions and whatever carries them. Their order
// is what keeps a fetch from bringing back a value that was deleted here. Thread-safe.
class WarmUp {
 public:
  struct Request {
    enum Kind { kFetch, kDelete } kind;
    std::string key;
  };
  // Counts deletes. 0 is none.
  using Ticket = std::uint64_t;

  // `notify` is called, on any thread, when the queue stops being empty, and at the end.
  void begin(std::function<void()> notify);
  // No more is queued after this. What is queued is still delivered.
  void end(std::string_view reason);
  bool active() const { return active_.load(std::memory_order_acquire); }

  // Call these two under the key's lock. A fetch that is queued must be finished by an Executor.
  bool queue_fetch(std::string_view key);
  Ticket queue_delete(std::string_view key);
  // If the delete is still under way, `waker` is woken when it is not.
  bool delivered(Ticket ticket, Waker& waker);
  void forget(Waker& waker);

  std::vector<Request> take_requests();
  // The next `deletes` deletes were acknowledged, or given up.
  void finish_deletes(std::size_t deletes);

 private:
  static constexpr std::size_t kMaxQueued = 65536;

  void push(Request::Kind kind, std::string_view key);
  void end_locked(std::string_view reason);

  std::atomic<bool> active_ = false;
  std::mutex mutex_;
  std::function<void()> notify_;
  std::vector<Request> requests_;
  Ticket queued_ = 0;
  Ticket finished_ = 0;
  std::vector<std::pair<Ticket, Waker*>> waiting_;
};

}  // namespace memlease
