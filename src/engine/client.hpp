#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "leases/auto_lease.hpp"
#include "tiers/tiers.hpp"

namespace memlease {

// What the engine keeps for one connection. End it with Executor::disconnect().
struct Client {
  struct Grant {
    std::uint64_t hash;
    std::uint64_t token;
  };

  // The connection has caught up with its input: what comes next is a new pipeline.
  void end_pipeline() const {
    if (auto_lease) auto_lease->end_pipeline();
  }
  void note_replies_sent() {
    constexpr std::size_t kKeptRoom = 64;
    unsent_grants.clear();
    if (unsent_grants.capacity() > kKeptRoom) unsent_grants.shrink_to_fit();
  }

  Waker& waker;
  int id = 0;
  // Off for a datagram, and once the peer has stopped sending.
  bool may_wait = true;
  // Whether a later request can come from the same reader.
  bool persistent = true;

  // Given back if the connection ends before they are sent.
  std::vector<Grant> unsent_grants;
  std::optional<Time> blocked_since;  // On memory.

  std::unique_ptr<Wait> wait;
  bool answering_wait_list = false;
  std::unique_ptr<AutoLease> auto_lease;  // Made at its first miss.
  std::size_t bytes_behind_held_read = 0;

  TierWait tiers{waker};
  std::size_t commands_fetched_for = 0;  // The next ones, whose keys the tiers have been asked for.
};

}  // namespace memlease
