#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/budget.hpp"
#include "base/hash.hpp"
#include "base/mapping.hpp"
#include "prefixes/prefix_deletes.hpp"
#include "store/eviction_policy.hpp"
#include "store/index.hpp"
#include "store/item.hpp"
#include "store/segment_pool.hpp"
#include "store/shard.hpp"

namespace memlease {

// The items: their memory, the index into it, and the counts that must agree with both.
// A call that takes an item or a shard needs that shard's lock.
//
// 1. An item is live exactly while one slot of the index points to it. A chunk is live while a live
//    item's blob lists it, or while an upload holds it.
// 2. A segment's `free` counts its dead records, and its `hot` the live ones whose item has heat.
// 3. A pin on a segment keeps every record there in place, dead or alive, and keeps its holes
// empty.
//    Readers and uploads pin chunks. A value that lies in its item is copied under the lock
//    instead.
// 4. A hole is a dead chunk. It is good only while its segment's generation is the same.
class ItemTable {
 public:
  ItemTable(std::size_t memory_limit, std::size_t threads, std::uint64_t hash_seed,
            PrefixDeletes& prefix_deletes);
  ~ItemTable();

  std::uint64_t hash(std::string_view key) const { return hash_bytes(key, seed); }
  Shard& shard_of(std::uint64_t hash) { return shards[geometry.shard_of(hash)]; }
  Item& item_at(Ref ref) const { return *reinterpret_cast<Item*>(memory.data() + ref); }
  Ref ref_of(const void* place) const {
    return static_cast<Ref>(static_cast<const char*>(place) - memory.data());
  }
  Segment& segment_of(const void* place) const { return segments.containing(ref_of(place)); }
  Extent extent_of(Chunk& chunk) const {
    return {chunk.data(), static_cast<std::uint32_t>(chunk.size() - sizeof(Chunk)),
            &segment_of(&chunk).pins};
  }
  // The segments that an index of `blocks` blocks a shard takes up.
  std::size_t index_segments(std::size_t blocks) const;

  static bool flushed(const Shard& shard, const Item& item) REQUIRES(shard.lock) {
    return item.sequence() <= shard.flushed_through;
  }
  bool gone(const Shard& shard, const Item& item, Time now) const REQUIRES(shard.lock) {
    return item.expired(now) || flushed(shard, item) ||
           prefixes.covers(item.key(), item.sequence());
  }
  // The sequence and the shard make a CAS that is unique without a shared counter.
  std::uint64_t cas_for(std::uint64_t sequence, std::uint64_t hash) const {
    return sequence << geometry.shard_bits | geometry.shard_of(hash);
  }
  std::uint64_t cas_of(const Item& item, std::uint64_t hash) const {
    return item.own_cas().value_or(cas_for(item.sequence(), hash));
  }

  // Add an item to its shard's totals, or take it out. Bracket a change of kind with them.
  static void count(Shard& shard, const Item& item) REQUIRES(shard.lock) {
    if (!counts(shard, item)) return;
    shard.items.add();
    shard.bytes.add(item.footprint());
    if (!item.packed()) return;
    shard.packed_items.add();
    shard.saved_bytes.add(item.value_size() - item.value().size);
  }
  static void uncount(Shard& shard, const Item& item) REQUIRES(shard.lock) {
    if (!counts(shard, item)) return;
    shard.items.subtract();
    shard.bytes.subtract(item.footprint());
    if (!item.packed()) return;
    shard.packed_items.subtract();
    shard.saved_bytes.subtract(item.value_size() - item.value().size);
  }
  // Adds an item's memory to its segments' hot bytes, or takes it out.
  void count_hot(const Item& item, bool hot) const;
  void count_hot(const Record& record, bool hot) const {
    const auto size = static_cast<std::uint32_t>(record.size());
    segment_of(&record).hot += hot ? size : -size;
  }

  [[gnu::always_inline]] Index::Slot find(std::string_view key, const Index::Home& home) const {
    return home.find([&](Index::Slot slot) { return same_bytes(item_at(slot.ref()).key(), key); });
  }
  void note_read(Item& item, Time now) const {
    if (item.heat() == 0) [[unlikely]]
      count_hot(item, true);
    item.note_read(eviction::heat_after_read(item), now);
  }
  Index::Slot slot_of(const Item& item, const Index::Home& home) const {
    return home.find([ref = ref_of(&item)](Index::Slot slot) { return slot.ref() == ref; });
  }
  void remove(Shard& shard, Index::Slot slot) REQUIRES(shard.lock);
  // Call it just before the item is freed. Small chunks are not worth noting.
  void note_holes(const Item& item, std::vector<Hole>& holes) const {
    if (item.chunked()) [[unlikely]]
      note_holes(item.blob().extents, holes);
  }
  void note_holes(std::span<const Extent> extents, std::vector<Hole>& holes) const;
  // Call it when the list of a value's pieces has changed.
  void charge(Blob& blob);
  // Frees an item and its chunks, and leaves the index and the totals alone.
  void destroy(Item& item);
  void destroy_record(Record& record, bool counted_hot) {
    assert(!record.dead());
    if (counted_hot) count_hot(record, false);
    segments.add_free(segment_of(&record), record.size());
    record.mark_dead();
  }
  // Moves a live record to `to`, which may overlap it. The old place is not marked.
  Record& relocate(Record& record, char* to, std::uint64_t hash) const;

  // Calls `visit(item)` for each of `refs`, fetching ahead.
  template <typename Visit>
  void visit(std::span<const Ref> refs, Visit visit) const {
    constexpr std::size_t kAhead = 24;
    for (std::size_t i = 0; i < refs.size() + kAhead; ++i) {
      if (i < refs.size()) {
        prefetch_for_read(memory.data() + refs[i]);
        prefetch_for_read(memory.data() + refs[i] + sizeof(Item) + 32);
      }
      if (i >= kAhead) visit(item_at(refs[i - kAhead]));
    }
  }

  const Geometry geometry;
  std::uint64_t seed;
  Mapping memory;
  std::vector<Shard> shards;
  Index index;
  SegmentPool segments;
  PrefixDeletes& prefixes;
  Budget heap;  // See Store::heap().
  // The live items that each dictionary has packed.
  alignas(64) std::array<std::atomic<std::size_t>, PackedHeader::kDictionaries> dictionary_uses{};

 private:
  static bool counts(const Shard& shard, const Item& item) REQUIRES(shard.lock) {
    return !flushed(shard, item) && item.kind() != ItemKind::kDeleted;
  }
};

}  // namespace memlease
