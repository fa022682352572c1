#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <unordered_set>

#include "invalidator/invalidations.hpp"
#include "invalidator/pause.hpp"
#include "invalidator/position.hpp"
#include "invalidator/status.hpp"
#include "memlease/connection.hpp"

namespace memlease::invalidator {

// Progress with its place in time. Positions alone cannot be ordered across a replaced log.
struct Mark {
  std::uint64_t sequence;
  Progress progress;
};
using MarkPtr = std::shared_ptr<const Mark>;

// Delivers invalidations to one cache server, on a thread of its own, and keeps them until they
// are acknowledged. Thread-safe.
class Outbox {
 public:
  Outbox(const Address& address, const Config& config);

  // `since` is a point in the log from which `more` would be read again. If the backlog is full,
  // this waits for a server that is up; for one that is down, the backlog becomes a flush.
  void add(Invalidations more, const MarkPtr& since);

  // The mark of the oldest invalidation that is not acknowledged; null if there is none.
  MarkPtr oldest() const;

  ServerStatus status() const;

  // Lets the thread end once it has delivered the backlog, or failed to. join() waits for that.
  void finish() { thread_.request_stop(); }
  void join() { thread_.join(); }

 private:
  struct Origin {
    MarkPtr mark;  // Null: there is nothing.
    Clock::time_point added;
  };

  struct Backlog {
    std::unordered_set<std::string> keys;
    std::set<std::string> prefixes;

    std::size_t size() const { return keys.size() + prefixes.size(); }
  };

  void run(const std::stop_token& stop);
  std::string try_to_deliver(Backlog& backlog);
  void deliver(Backlog& backlog);
  bool remove_prefix(const std::string& prefix);
  void acknowledge(std::uint64_t& counter, std::size_t count, const Backlog& left);
  void conclude(Backlog left, const std::string& error);
  void flush_if_overflowed();

  const std::size_t max_backlog_;
  const Clock::duration retry_interval_;
  Connection connection_;  // Only the thread uses it.

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Backlog waiting_;
  Origin waiting_origin_;
  std::size_t sending_ = 0;
  Origin sending_origin_;
  ServerStatus status_;

  std::jthread thread_;
};

}  // namespace memlease::invalidator
