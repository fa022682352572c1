#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set_hook.hpp>
#include <limits>
#include <string>
#include <vector>

#include "leases/waiter.hpp"

namespace memlease {

struct Lease {
  static constexpr std::uint64_t kCurrent = std::numeric_limits<std::uint64_t>::max();

  bool current() const { return voided_at == kCurrent; }

  std::uint64_t token;
  Time expires;
  Time current_until;          // The end of the hold-off that it was granted in.
  std::uint64_t prefix_floor;  // No prefix delete up to this one has voided it.
  bool automatic;
  std::uint64_t voided_at = kCurrent;  // It may answer the waiters that arrived before this.
};

// A key's open leases, and those who wait for them.
struct LeaseEntry : boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>>,
                    boost::intrusive::list_base_hook<> {
  // When time alone next changes it.
  Time next_due() const {
    Time due = kNever;
    for (const Lease& lease : open) {
      due = std::min({due, lease.expires, lease.current() ? lease.current_until : kNever});
    }
    return due;
  }

  std::uint64_t hash = 0;
  std::string key;
  std::vector<Lease> open;  // Oldest first.
  boost::intrusive::list<Waiter, boost::intrusive::constant_time_size<false>> waiters;
};

}  // namespace memlease
