#include "audit.hpp"

#include <algorithm>
#include <vector>

#include "rig.hpp"
#include "violation.hpp"

namespace memlease::checks {
namespace {

struct ShardTotals {
  std::uint64_t entries = 0;
  std::uint64_t items = 0;
  std::uint64_t bytes = 0;
  std::uint64_t packed_items = 0;
  std::uint64_t saved_bytes = 0;
  std::array<std::size_t, Dictionaries::kEnd> dictionary_uses{};
};

// Returns whether it counts as hot.
bool audit_chunk(Chunk& chunk) {
  require(chunk.blob != nullptr, "a chunk belongs to no item");
  const std::vector<Extent>& extents = chunk.blob->extents;
  require(std::ranges::find(extents, chunk.data(), &Extent::data) != extents.end(),
          "a chunk is not part of its owner's value");
  return chunk.blob->owner->heat() != 0;
}

void audit_blob(const ItemTable& table, const Item& item) {
  require(item.blob().owner == &item, "the value of {} has another owner", item.key());
  std::size_t size = 0;
  for (const Extent& extent : item.blob().extents) {
    const Chunk& chunk = Chunk::of(extent);
    require(chunk.is_chunk() && !chunk.dead() && chunk.blob == &item.blob() &&
                extent.pins == &table.segment_of(&chunk).pins,
            "a piece of {} is not where its item says", item.key());
    size += extent.size;
  }
  require(size == item.blob().size, "the pieces of {} do not add up to its size", item.key());
}

// Returns whether it counts as hot.
bool audit_item(ItemTable& table, const Item& item, std::vector<ShardTotals>& totals) {
  const std::uint64_t hash = table.hash(item.key());
  const Index::Slot slot = table.slot_of(item, table.index.home(hash));
  require(static_cast<bool>(slot), "{} is in memory, and not in the index", item.key());
  require(slot.size_hint() >= std::min(item.size(), Index::Slot::kMaxSizeHint),
          "the size hint of {} is short", item.key());
  if (item.chunked()) audit_blob(table, item);

  ShardTotals& sum = totals[table.geometry.shard_of(hash)];
  ++sum.entries;
  if (item.packed()) ++sum.dictionary_uses[PackedHeader::of(item.value())->dictionary];
  Shard& shard = table.shard_of(hash);
  const Locked lock(shard.lock);
  if (!ItemTable::flushed(shard, item) && item.kind() != ItemKind::kDeleted) {
    ++sum.items;
    sum.bytes += item.footprint();
    sum.packed_items += item.packed() ? 1 : 0;
    sum.saved_bytes += item.value_size() - item.value().size;
  }
  return item.heat() != 0;
}

void audit_segment(ItemTable& table, const Segment& segment, std::vector<ShardTotals>& totals) {
  require(segment.state == Segment::State::kSealed, "a segment is still claimed");
  std::size_t live = 0;
  std::size_t hot = 0;
  const Ref end = table.segments.start_of(segment) + segment.used;
  for (Ref ref = end - segment.used; ref != end;) {
    Record& record = table.item_at(ref);
    ref += record.size();
    require(record.size() != 0 && ref <= end, "a record overruns its segment");
    if (record.dead()) continue;
    const bool is_hot = record.is_chunk() ? audit_chunk(static_cast<Chunk&>(record))
                                          : audit_item(table, static_cast<Item&>(record), totals);
    live += record.size();
    hot += is_hot ? record.size() : 0;
  }
  const std::size_t free = table.geometry.segment_size() - live;
  require(segment.free == free, "a segment counts {} bytes free, and has {}", segment.free.load(),
          free);
  require(segment.hot == hot, "a segment counts {} bytes hot, and has {}", segment.hot.load(), hot);
}

void audit_shard(ItemTable& table, std::size_t number, const ShardTotals& found) {
  const Shard& shard = table.shards[number];
  require(table.index_segments(table.index.blocks(number)) <= table.segments.low(),
          "the index overlaps the items");
  std::vector<Ref> indexed;
  table.index.collect(number, indexed);
  require(indexed.size() == found.entries && shard.entries.get() == found.entries,
          "a shard has {} items, {} in its index, and counts {}", found.entries, indexed.size(),
          shard.entries.get());
  require(shard.items.get() == found.items && shard.bytes.get() == found.bytes,
          "a shard counts {} items of {} bytes, and has {} of {}", shard.items.get(),
          shard.bytes.get(), found.items, found.bytes);
  require(shard.packed_items.get() == found.packed_items &&
              shard.saved_bytes.get() == found.saved_bytes,
          "a shard miscounts its packed items");
}

}  // namespace

void audit_books(Cache& cache) {
  ItemTable& table = StoreInspector::table(cache.store);
  for (std::size_t thread = 0; thread <= cache.packer_thread(); ++thread) {
    cache.store.writer(thread).seal(table.segments);
  }
  const std::vector<Segment*> queued = table.segments.queued();
  require(queued.size() * table.geometry.segment_size() == table.segments.used_bytes(),
          "a segment is neither queued nor unused");

  std::vector<ShardTotals> totals(table.shards.size());
  for (const Segment* segment : queued) audit_segment(table, *segment, totals);
  for (std::size_t shard = 0; shard < totals.size(); ++shard) {
    audit_shard(table, shard, totals[shard]);
  }
  for (unsigned number = 1; number < Dictionaries::kEnd; ++number) {
    std::size_t uses = 0;
    for (const ShardTotals& sum : totals) uses += sum.dictionary_uses[number];
    require(uses == cache.store.items_packed_with(number), "a dictionary miscounts its items");
    require(uses == 0 || cache.packing.dictionaries.at(number) != nullptr, "a dictionary is gone");
  }
}

void audit_released(Cache& cache) {
  Store& store = cache.store;
  const SegmentPool& pool = StoreInspector::table(store).segments;
  for (std::size_t number = pool.low(); number < pool.high(); ++number) {
    require(pool.at(number).pins == 0, "a pin has leaked");
  }
  require(cache.leases.commons().waiters.used() == 0 && cache.leases.counts().waiters == 0,
          "a waiter has leaked");
  require(cache.leases.commons().offered_bytes.used() == 0, "a value for waiters has leaked");
  require(cache.watchers.count() == 0, "a watcher has leaked");
  require(cache.leases.commons().remembered_miss_bytes.used() == 0, "a miss has leaked");
  require(StoreInspector::uploads(store).idle(), "an upload has leaked");
}

}  // namespace memlease::checks
