// The lease rules, applied to one connection's plain reads and writes.
//
// A fill carries no token, so on a connection that many requests share it may belong to any of the
// key's unfilled misses. A miss is stale once the key has changed.
// 1. With no stale miss, a fill is kept.
// 2. With N of them, a fill is kept only once N + 1 have brought the same value, since one of those
//    must then be fresh. Or once the stale ones are too old to be filled still, and a fresh one
//    came.
// 3. A read is held only while no other request is behind it.
#pragma once

#include <array>
#include <optional>

#include "command/command.hpp"
#include "leases/recent_misses.hpp"
#include "leases/wait.hpp"

namespace memlease {

class AutoLease {
 public:
  struct Fill {
    bool fresh;
    std::uint64_t token;   // The connection's lease, or 0.
    bool answers_waiters;  // It is no older than that lease.
    Misses after;
  };

  // `patience` is the longest that a pipeline is held.
  AutoLease(Leases& leases, const Clock& clock, Duration patience)
      : leases_(leases), clock_(clock), patience_(patience), misses_(leases.commons()) {}
  // Gives its leases back.
  ~AutoLease();
  AutoLease(const AutoLease&) = delete;
  AutoLease& operator=(const AutoLease&) = delete;

  // The connection has caught up with its input: what comes next is a new pipeline.
  void end_pipeline() {
    pipeline_deadline_.reset();
    pipeline_has_grant_ = false;
  }
  // A request has come behind a read that was, or would be, held. For a while none is held.
  void note_shared(Time now);

  // Call it once for each read, before its outcome.
  void note_read(std::uint64_t hash, Time now);
  bool has_missed(std::uint64_t hash) const { return misses_.find(hash) != nullptr; }
  void note_hit(KeyLeases& leases);
  // Takes the key's lease, if the miss should have it. Returns whether another reader is filling.
  bool try_lease(KeyLeases& leases, Answer& answer);
  // If so, until when the read should be held for that.
  std::optional<Time> hold_until(Time now);
  // The read is answered with a miss.
  void note_miss(KeyLeases& leases, const Answer& answer, Time now);

  // Nothing if the write is no fill. It changes nothing, since the write may have to start again.
  std::optional<Fill> judge(KeyLeases& leases, const Command& command, const Value& value,
                            Time now) const;
  void note_fill(const Command& command, const Fill& fill, Time now);

 private:
  struct LastFill {
    std::uint64_t hash;
    bool by_add;
    bool overlapped;
    Time time;
  };

  Misses up_to_date(KeyLeases& leases, Time now) const;
  Duration slowest_fill() const;

  Leases& leases_;
  const Clock& clock_;
  const Duration patience_;
  RecentMisses misses_;
  std::optional<Time> pipeline_deadline_;
  bool pipeline_has_grant_ = false;
  Time shared_until_{};

  // Some clients, such as Django's get_or_set, read a key again straight after filling it, and do
  // not fill that miss. Clients that fill by `add` are taken to, and those that fill by `set` not
  // to, until they show otherwise.
  std::array<bool, 2> checks_fills_{false, true};  // By LastFill::by_add.
  std::optional<LastFill> last_fill_;
  std::optional<LastFill> reread_;  // The fill whose key the latest read was for.
};

// Tells equal values from others.
std::uint64_t digest_of(const Value& value, std::uint32_t flags);

}  // namespace memlease
