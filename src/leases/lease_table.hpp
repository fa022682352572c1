#pragma once

#include <atomic>
#include <boost/intrusive/set.hpp>
#include <memory>
#include <string_view>

#include "base/lock.hpp"
#include "leases/hold_offs.hpp"
#include "leases/lease_entry.hpp"
#include "leases/lease_rules.hpp"
#include "leases/miss_stamps.hpp"
#include "prefixes/prefix_deletes.hpp"

namespace memlease {

// What the lease tables of all shards have in common.
struct LeaseCommons {
  const LeaseRules rules;
  const std::uint64_t first_token;
  const PrefixDeletes& prefixes;
  Budget& heap;
  std::atomic<std::size_t> bytes_per_shard = 0;  // For its entries.
  Budget waiters{};
  Budget offered_bytes{};
  Budget hold_offs{};
  Budget remembered_miss_bytes{};
};

struct LeaseCounts {
  std::uint64_t grants = 0;
  std::uint64_t voided = 0;
  std::uint64_t timeouts = 0;
  std::uint64_t open = 0;
  std::uint64_t waiters = 0;
};

// One shard's leases, waiters and hold-offs, in bounded space. KeyLeases has the rules for a key.
//
// 1. An entry exists while its key has an open lease or a waiter.
// 2. An entry with waiters is never shed, and such entries take at most half of the shard's bytes.
//    All others queue by age. So there is always room for a new lease.
class LeaseTable {
 public:
  LeaseTable(LeaseCommons& commons, std::size_t shard);
  ~LeaseTable();
  LeaseTable(const LeaseTable&) = delete;
  LeaseTable& operator=(const LeaseTable&) = delete;

  // Applies time and prefix deletes to every key. Returns how much it looked at.
  std::size_t settle(Time now);
  void void_all(Time now);
  void give_back(std::uint64_t hash, std::uint64_t token, bool never_filled, Time now);
  // Returns when the waiter's key next changes by itself.
  Time poll(Waiter& waiter, Time now);
  void dequeue(Waiter& waiter, Time now);

  bool restore_hold_off(std::uint64_t hash, Time until, Time now);
  void visit_hold_offs(Time now, const HoldOffs::Visitor& visit);
  void add_to(LeaseCounts& sum);

 private:
  friend class KeyLeases;
  struct KeyOfEntry {
    using type = std::pair<std::uint64_t, std::string_view>;
    type operator()(const LeaseEntry& entry) const { return {entry.hash, entry.key}; }
  };

  LeaseEntry* find(std::string_view key, std::uint64_t hash) REQUIRES(lock_);
  LeaseEntry& insert(std::string_view key, std::uint64_t hash) REQUIRES(lock_);
  void erase(LeaseEntry& entry) REQUIRES(lock_);
  void renew(LeaseEntry& entry) REQUIRES(lock_);
  bool link(LeaseEntry& entry, Waiter& waiter) REQUIRES(lock_);
  void unlink(Waiter& waiter) REQUIRES(lock_);
  MissStamps& stamps() REQUIRES(lock_);
  void report_heap() REQUIRES(lock_);
  std::size_t footprint(const LeaseEntry& entry) const;

  LeaseCommons& commons_;
  SpinLock lock_;
  boost::intrusive::set<LeaseEntry, boost::intrusive::key_of_value<KeyOfEntry>> by_key_
      GUARDED_BY(lock_);
  boost::intrusive::list<LeaseEntry> by_age_ GUARDED_BY(lock_);
  HoldOffs hold_offs_ GUARDED_BY(lock_);
  std::unique_ptr<MissStamps> stamps_ GUARDED_BY(lock_);  // Made on first use.
  std::size_t bytes_ GUARDED_BY(lock_) = 0;
  std::size_t awaited_bytes_ GUARDED_BY(lock_) = 0;
  Charge charge_ GUARDED_BY(lock_);
  Time next_due_ GUARDED_BY(lock_) = kNever;
  std::uint64_t settled_floor_ GUARDED_BY(lock_) = 0;
  std::uint64_t next_token_ GUARDED_BY(lock_);
  std::uint64_t events_ GUARDED_BY(lock_) = 0;  // Orders arrivals against voidings.
  LeaseCounts counts_ GUARDED_BY(lock_);
};

}  // namespace memlease
