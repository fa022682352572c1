#pragma once

#include <atomic>
#include <vector>

#include "leases/key_leases.hpp"

namespace memlease {

// The leases, waiters and hold-offs of every key. It knows nothing of items: the caller holds the
// key's item still while it grants a lease or notes a write. Thread-safe.
class Leases {
 public:
  struct Options {
    LeaseRules rules;
    std::size_t memory_limit;
    std::size_t shard_count;  // A power of two.
    std::uint64_t seed;
  };

  // What it holds is charged to `heap`.
  Leases(const Options& options, const PrefixDeletes& prefixes, Budget& heap);
  ~Leases();
  Leases(const Leases&) = delete;
  Leases& operator=(const Leases&) = delete;

  // Every bound follows from this.
  void set_memory_limit(std::size_t limit);

  // If not, the key has no lease, waiter, hold-off or remembered miss.
  bool may_know(std::uint64_t hash) const { return used_ && tables_[shard_of(hash)] != nullptr; }
  KeyLeases lock(std::string_view key, std::uint64_t hash, Time now) {
    return {table_for(hash), key, hash, now};
  }
  LeaseTable& table_for(std::uint64_t hash);

  // Applies time and prefix deletes to a shard. Returns how much it looked at.
  std::size_t settle(std::size_t shard, Time now);
  void void_all(Time now);
  void visit_hold_offs(Time now, const HoldOffs::Visitor& visit);

  LeaseCounts counts() const;
  LeaseCommons& commons() { return commons_; }

 private:
  std::size_t shard_of(std::uint64_t hash) const { return hash & (tables_.size() - 1); }
  template <typename Visit>
  void for_each_table(Visit visit) const;

  std::atomic<bool> used_ = false;
  std::vector<std::atomic<LeaseTable*>> tables_;  // Each is made on first use.
  LeaseCommons commons_;
};

}  // namespace memlease
