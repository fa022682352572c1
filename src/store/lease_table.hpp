#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>

#include "base/clock.hpp"

namespace memlease {

struct LeaseRules {
  Duration timeout = std::chrono::seconds(10);
  std::size_t max_fills = 2;
};

// What the lease tables of all shards have in common.
struct LeaseCommons {
  LeaseRules rules;
  std::uint64_t first_token = 0;
  std::size_t shard_budget = 0;  // In bytes.
  std::size_t max_waiters = 0;
  std::size_t max_shared_bytes = 0;

  alignas(64) std::atomic<std::size_t> bytes = 0;  // Of all tables, a few entries behind.
  alignas(64) std::atomic<std::size_t> waiters = 0;
  std::atomic<std::size_t> shared_bytes = 0;
};

struct LeaseCounts {
  std::uint64_t grants = 0;
  std::uint64_t voided = 0;
  std::uint64_t timeouts = 0;
  std::uint64_t open = 0;
};

struct LeaseEntry;

// One shard's leases, waiters and hold-offs, in bounded space. KeyLeases has the rules for a key.
// Every call needs the shard's lock.
class LeaseTable {
 public:
  LeaseTable(LeaseCommons& commons, std::size_t shard);
  ~LeaseTable();

  // Whether any key may have a lease, a waiter or a hold-off.
  bool in_use(Time now) const { return bytes_ != 0 || now < widened_until_; }
  const LeaseCounts& counts() const { return counts_; }

  // Closes the leases whose time is up, and forgets the hold-offs that have ended.
  void expire(Time now);
  void void_prefix(std::string_view prefix, Time now);

  // An empty key stands for hold-offs that were widened to keys unknown.
  using HoldOffVisitor = std::function<void(std::string_view key, Time until)>;
  void visit_hold_offs(Time now, const HoldOffVisitor& visit) const;
  void hold_off_all(Time until);

 private:
  friend class KeyLeases;
  struct Entries;

  LeaseEntry* find(std::string_view key, std::uint64_t hash) const;
  LeaseEntry& insert(std::string_view key, std::uint64_t hash, Time now);
  void erase(LeaseEntry& entry);
  void renew(LeaseEntry& entry);
  void shed_oldest(Time now);
  void publish_bytes();
  Time& widened_for(std::uint64_t hash);
  Time widened_until(std::uint64_t hash);

  LeaseCommons& commons_;
  std::unique_ptr<Entries> entries_;
  std::size_t bytes_ = 0;
  std::size_t published_bytes_ = 0;
  Time widened_until_{};
  Time next_due_ = kNever;
  std::uint64_t next_token_;
  std::uint64_t events_ = 0;  // Orders arrivals against voidings.
  LeaseCounts counts_;
};

}  // namespace memlease
