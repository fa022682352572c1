#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set_hook.hpp>
#include <limits>
#include <string>
#include <vector>

#include "store/waiter.hpp"

namespace memlease {

struct Lease {
  static constexpr std::uint64_t kCurrent = std::numeric_limits<std::uint64_t>::max();

  bool current() const { return voided_at == kCurrent; }

  std::uint64_t token;
  Time expires;
  Time current_until;  // The end of the hold-off that it was granted in.
  bool automatic;
  std::uint64_t voided_at = kCurrent;  // It may answer the waiters that arrived before this.
};

// All that the lease table knows of one key.
struct LeaseEntry : boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>>,
                    boost::intrusive::list_base_hook<> {
  enum class Fetch : std::uint8_t { kNone, kCurrent, kVoided };

  // Someone will come back to it, so it must not be dropped.
  bool awaited() const { return !waiters.empty() || fetch != Fetch::kNone; }

  // When time alone next changes it.
  Time next_due(Time now) const {
    Time due = held_until > now ? held_until : kNever;
    for (const Lease& lease : open) {
      due = std::min({due, lease.expires, lease.current() ? lease.current_until : kNever});
    }
    return due;
  }

  std::uint64_t hash = 0;
  std::string key;
  std::vector<Lease> open;  // Oldest first. Only the last can be current.
  boost::intrusive::list<Waiter, boost::intrusive::constant_time_size<false>> waiters;
  Time held_until{};
  Fetch fetch = Fetch::kNone;  // From the warm peer.
};

}  // namespace memlease
