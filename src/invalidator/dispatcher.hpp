#pragma once

#include <deque>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "invalidator/outbox.hpp"
#include "invalidator/source.hpp"
#include "memlease/placement.hpp"

namespace memlease::invalidator {

// Hands each invalidation to every server that may hold its keys, and knows how far in the log all
// of them have acknowledged. One thread may call send() and advance(), while others call the rest.
class Dispatcher : public Delivery {
 public:
  struct Acknowledged {
    Mark mark;
    std::set<std::string> behind;  // Servers that lack something from before the mark.
  };

  // Throws ConfigError.
  Dispatcher(const Config& config, const Rules& rules, Position start, Status& status);

  void send(Invalidations invalidations) override;
  void advance(Position position, std::optional<Clock::time_point> as_of) override;

  // Sends what the log has no record of: to every server, or to the one with that address.
  void send_unlogged(const Invalidations& invalidations, const std::string& only_to = "");

  Acknowledged acknowledged() const;
  std::vector<ServerStatus> servers() const;

  // Makes a last try at every backlog. Nothing may be sent afterwards.
  void finish();

 private:
  MarkPtr mark() const;

  Status& status_;
  Placement placement_;
  std::deque<Outbox> outboxes_;  // As in placement_.servers().
  mutable std::mutex mutex_;
  MarkPtr mark_;
};

}  // namespace memlease::invalidator
