#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "invalidator/invalidations.hpp"
#include "invalidator/outbox.hpp"
#include "memlease/placement.hpp"

namespace memlease::invalidator {

// Hands each invalidation to every server that may hold its keys, and knows how far in the log all
// of them have acknowledged. One thread may call send() and advance(), while others call the rest.
class Dispatcher {
 public:
  explicit Dispatcher(const Config& config);  // Throws ConfigError.

  // Needs an earlier advance().
  void send(Invalidations invalidations);

  // Says that everything before `progress` has been given to send().
  void advance(Progress progress);

  Progress sent() const;
  Progress acknowledged() const;
  std::vector<ServerStatus> servers() const;

  // Makes a last try at every backlog. No send() may follow.
  void finish();

 private:
  MarkPtr mark() const;

  Placement placement_;
  std::deque<Outbox> outboxes_;  // As in placement_.servers().
  mutable std::mutex mutex_;
  MarkPtr mark_;
};

}  // namespace memlease::invalidator
