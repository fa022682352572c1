#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/recent_misses.hpp"
#include "engine/wait.hpp"
#include "engine/warm_up.hpp"

namespace memlease {

// What the engine keeps for one connection. End it with Executor::disconnect().
struct Client {
  struct Grant {
    std::string key;
    std::uint64_t hash;
    std::uint64_t token;
  };

  // The connection has caught up with its input: what comes next is a new pipeline.
  void end_pipeline() {
    pipeline_deadline.reset();
    pipeline_has_grant = false;
  }

  // Pauses for a while that grows with the time blocked, so that newcomers try more often.
  void back_off(Time now) {
    using std::chrono::milliseconds;
    blocked_since = blocked_since.value_or(now);
    paused_until =
        now + std::clamp<Duration>((now - *blocked_since) / 8, milliseconds(1), milliseconds(100));
  }

  Waker& waker;
  int id = 0;
  // Off for a datagram, and once the peer has stopped sending.
  bool may_wait = true;
  // Whether a later request can come from the same reader.
  bool persistent = true;

  // Set by a command that did not run. Try it again when woken, or at this time.
  std::optional<Time> paused_until;
  // Replies must be held until the warm peer has had this delete.
  WarmUp::Ticket peer_ticket = 0;
  // Given back if the connection ends before they are sent.
  std::vector<Grant> unsent_grants;

  std::optional<Time> blocked_since;  // On memory.
  std::unique_ptr<Wait> wait;
  bool answering_wait_list = false;
  std::unique_ptr<Wait> fetch;
  std::size_t fetched_reads = 0;  // The next reads, that the warm peer has been asked for.

  std::unique_ptr<RecentMisses> misses;
  std::optional<Time> pipeline_deadline;
  bool pipeline_has_grant = false;
};

}  // namespace memlease
