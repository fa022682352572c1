// What gives way when memory is short: a segmented LRU with lazy promotion. A read raises an item's
// heat and moves nothing. The cleaner visits the oldest segment, evicts the items with no heat, and
// keeps the others for another round.
#pragma once

#include <algorithm>

#include "store/item.hpp"
#include "store/shard.hpp"

namespace memlease::eviction {

// Dead bytes are reused before anything is evicted. These are in 32nds of a segment.
// With this many dead, a segment is reused before new memory, so that overwrites grow nothing.
inline constexpr std::size_t kNearlyEmpty = 24;
// With this many, moving the survivors costs at most three bytes for each byte won.
inline constexpr std::size_t kWorthCompacting = 8;
// With this many, it is compacted only on credit, which each byte written earns.
inline constexpr std::size_t kCompactedOnCredit = 1;
inline constexpr std::int64_t kCreditPerByte = 2;
// An eviction that frees less than this is not worth opening the segment for.
inline constexpr std::size_t kLeastYield = 2;
// A segment that is this hot would yield too little, so it goes round again unvisited.
inline constexpr std::size_t kTooHotToVisit = 28;

// Hot items may fill this share of the memory before they are cooled. A scan cannot displace them.
inline constexpr std::size_t kHotPercent = 60;

// These bound the time that one write can spend on making room.
inline constexpr int kMaxSweeps = 8;
inline constexpr int kMaxCompactions = 4;
inline constexpr unsigned kGentleVisits = 4;  // Each one after these takes hotter items too.
inline constexpr unsigned kMaxVisits = 64;

// How one visit of the cleaner treats live items. The default leaves them all alone.
struct Visit {
  unsigned below_heat = 0;  // Those with less heat are victims.
  bool cools = false;       // The survivors lose heat.
};

// For a write whose `failures` visits so far have yielded too little.
inline Visit visit_after(unsigned failures, bool cools) {
  return {1 + std::max(failures + 1, kGentleVisits) - kGentleVisits, cools};
}

inline bool must_cool(std::size_t hot_bytes, std::size_t memory) {
  return hot_bytes > memory / 100 * kHotPercent;
}

// Beside its shard's average. A small item gives more hits for its memory, so it stays one round
// longer, and a large one cools twice as fast.
inline bool is_small(const Item& item, const Shard& shard) {
  return 8 * item.footprint() * shard.items.get() < 7 * shard.bytes.get();
}
inline bool is_large(const Item& item, const Shard& shard) {
  return 2 * item.footprint() * shard.items.get() > 3 * shard.bytes.get();
}

inline void note_new(Item& item, const Shard& shard) {
  if (is_small(item, shard)) item.set_reprieved(true);
}

// It is younger than its place suggests.
inline void note_overwritten_in_place(Item& item) { item.set_reprieved(true); }

inline unsigned heat_after_read(const Item& item) {
  return std::min(item.heat() + 1, Item::kMaxHeat);
}

inline bool is_victim(const Item& item, Visit visit) {
  const bool gentle = visit.below_heat == 1;
  return item.heat() < visit.below_heat && !(gentle && item.reprieved());
}

// Returns whether the item has lost the last of its heat.
inline bool note_survivor(Item& item, const Shard& shard, Visit visit) {
  if (visit.below_heat != 0) item.set_reprieved(false);
  if (!visit.cools || item.heat() == 0) return false;
  item.set_heat(item.heat() - std::min(item.heat(), is_large(item, shard) ? 2U : 1U));
  if (item.heat() != 0) return false;
  item.set_reprieved(is_small(item, shard));
  return true;
}

}  // namespace memlease::eviction
