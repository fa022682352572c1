#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "leases/key_leases.hpp"

namespace memlease {

// One connection's misses of one key, that it may yet fill.
struct Misses {
  KeyLeases::Mark mark;
  std::uint64_t token = 0;  // 0 if it holds no lease.
  Time latest{};
  Time doubt_until{};           // By then, every stale miss has been filled or given up.
  std::uint64_t voted_for = 0;  // The digest of a value,
  std::uint32_t votes = 0;      // and the fills that have brought it since the key changed.
  std::uint32_t unfilled = 0;
  std::uint32_t stale = 0;  // How many were unfilled when the key last changed.
  bool latest_is_stale : 1 = false;
  bool latest_is_check : 1 = false;
  bool token_covers_all : 1 = false;  // No miss is older than the lease.
  bool overlapped : 1 = false;
  bool hit_since : 1 = false;
};

// Those of the keys that it missed last, by hash, in bounded space.
class RecentMisses {
 public:
  explicit RecentMisses(LeaseCommons& commons)
      : budget_(commons.remembered_miss_bytes), own_charge_(budget_), heap_charge_(commons.heap) {}

  const Misses* find(std::uint64_t hash) const {
    for (const Generation& generation : generations_) {
      if (const auto found = generation.find(hash); found != generation.end())
        return &found->second;
    }
    return nullptr;
  }
  // Misses that are all filled are forgotten.
  void put(std::uint64_t hash, const Misses& misses) {
    auto& [newer, older] = generations_;
    older.erase(hash);
    if (misses.unfilled == 0) {
      newer.erase(hash);
    } else {
      const bool must_grow = newer.size() >= newer.max_load() && newer.size() >= kKeptOverBudget;
      const bool full = newer.size() >= kKept || (must_grow && budget_.exhausted());
      if (full && !newer.contains(hash)) older = std::exchange(newer, Generation());
      newer.insert_or_assign(hash, misses);
    }
    std::size_t slots = 0;
    for (Generation& generation : generations_) {
      if (generation.empty() && generation.bucket_count() > 2 * kKeptOverBudget) {
        generation = Generation();
      }
      slots += generation.bucket_count();
    }
    own_charge_.set(slots * sizeof(Generation::value_type));
    heap_charge_.set(slots * sizeof(Generation::value_type));
  }
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Generation& generation : generations_) {
      for (const auto& [hash, misses] : generation) visit(hash, misses);
    }
  }

 private:
  using Generation = boost::unordered_flat_map<std::uint64_t, Misses>;

  static constexpr std::size_t kKept = 4096;
  static constexpr std::size_t kKeptOverBudget = 16;

  Budget& budget_;
  Charge own_charge_;
  Charge heap_charge_;
  std::array<Generation, 2> generations_;
};

}  // namespace memlease
