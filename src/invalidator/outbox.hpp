#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "invalidator/invalidations.hpp"
#include "invalidator/pause.hpp"
#include "invalidator/remover.hpp"
#include "invalidator/source.hpp"
#include "invalidator/status.hpp"
#include "memlease/connection.hpp"

namespace memlease::invalidator {

// A position with its place in time, since positions cannot be compared.
struct Mark {
  std::uint64_t sequence = 0;
  Position position;
  Clock::time_point as_of;  // All that was visible then lies before the position.
};
using MarkPtr = std::shared_ptr<const Mark>;

// What a restart would need in order to make up for invalidations that are not yet delivered.
struct Debt {
  MarkPtr reread_from;  // Null: nothing need be read again.
  bool clear = false;   // The log will not repeat them, so every table must be cleared.
  std::optional<Clock::time_point> since;  // None: nothing is owed.

  void add(const Debt& later);
};

// Delivers invalidations to one cache server, on a thread of its own, and keeps them until they
// are acknowledged. Thread-safe.
class Outbox {
 public:
  // A backlog that overflows is widened to `rule_prefixes`.
  Outbox(const Address& address, const Config& config, Invalidations::Prefixes rule_prefixes);

  // `since` is a point in the log from which `more` would be read again. Waits while a server that
  // is up has much to do already. With no `since`, the log has no record of it, and nothing waits.
  void add(Invalidations more, const MarkPtr& since);

  Debt debt() const;
  ServerStatus status() const;

  // Lets the thread end once it has delivered the backlog, or failed to. join() waits for that.
  void finish() { thread_.request_stop(); }
  void join() { thread_.join(); }

 private:
  struct Failure {
    std::string error;
    bool refused = false;
  };

  void run(const std::stop_token& stop);
  std::optional<Failure> try_to_deliver(Invalidations& backlog);
  void deliver(Invalidations& backlog);
  void conclude(Invalidations left, const std::optional<Failure>& failure);

  // These need the lock.
  bool is_up() const { return status_.error.empty(); }
  Debt whole_debt() const;
  void bound_backlog();

  const ClientOptions options_;
  const Invalidations::Prefixes rule_prefixes_;
  Connection connection_;  // Only the thread uses these two.
  Remover remover_{connection_};

  mutable std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable has_room_;
  Invalidations waiting_;
  std::size_t distinct_ = 0;  // The size of `waiting_` when its repeats were last dropped.
  Debt waiting_debt_;
  std::size_t sending_ = 0;
  Debt sending_debt_;
  ServerStatus status_;

  std::jthread thread_;
};

}  // namespace memlease::invalidator
