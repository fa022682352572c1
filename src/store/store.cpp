#include "store/store.hpp"

#include <malloc.h>

#include <algorithm>

namespace memlease {
namespace {

// This much heap fits in the slack of the memory bound, and so costs no items. A tiny cache gets
// more, or a thread's own buffers would take most of it.
std::size_t free_heap(std::size_t memory_limit) {
  constexpr std::size_t kMiB = 1 << 20;
  return memory_limit < 16 * kMiB ? 2 * kMiB : std::max(kMiB / 2, memory_limit / 128);
}

}  // namespace

Store::Store(const StoreOptions& options, PrefixDeletes& prefixes)
    : table_(options.memory_limit, options.writers, options.seed, prefixes),
      allocator_(table_, options.writers, options.may_evict),
      resizer_(table_, allocator_),
      memory_limit_(options.memory_limit) {}

std::size_t Store::item_memory() {
  raise_to(heap_peak_, table_.heap.used());
  const std::size_t limit = memory_limit_;
  const std::size_t heap = std::max<std::size_t>(heap_peak_, free_heap(limit)) - free_heap(limit);
  return limit - std::min(heap, limit / 2);
}

// Items get memory back only once the process has let go of it.
void Store::trim_heap() {
  raise_to(heap_peak_, table_.heap.used());
  if (heap_peak_ < table_.heap.used() + free_heap(memory_limit_) / 2) return;
  heap_peak_ = table_.heap.used();
  malloc_trim(0);
}

Room Store::make_room(Writer& writer, std::uint64_t hash, Time now) {
  const Writer::Lack lack = writer.lack;
  assert(lack.kind != Writer::Lack::kUnpackedValue);
  if (lack.kind == Writer::Lack::kFreshStart) return Room::kMade;
  if (lack.kind == Writer::Lack::kIndexSlot) {
    if (resizer_.grow_index(table_.geometry.shard_of(hash), writer, now)) return Room::kMade;
    note_pressure(now);
    if (!allocator_.may_evict()) return Room::kFull;
    evict_from_index(writer, hash);
    return Room::kMade;
  }
  room_needed_.ring();
  // Resizing moves items through the writer, so it goes first: it could use up the room every time.
  resizer_.fit(item_memory(), writer, now);
  writer.lack = lack;
  const Room room = allocator_.make_room(writer, now);
  if ((room != Room::kMade && writer.may_evict) || table_.segments.crowded_by_pins())
    note_pressure(now);
  return room;
}

void Store::evict_from_index(Writer& writer, std::uint64_t hash) {
  Shard& shard = table_.shard_of(hash);
  const Locked lock(shard.lock);
  const Index::Slot slot(table_.index.home(hash).buckets[0], (hash >> 16) % Index::kBucketSlots);
  if (slot.tag() == 0) return;
  table_.remove(shard, slot);
  writer.evictions.add();
}

bool Store::maintain(Writer& writer, Time now) {
  trim_heap();
  if (allocator_.sweep_one(writer, now) || resizer_.fit(item_memory(), writer, now)) return true;
  if (resizer_.over(item_memory())) note_pressure(now);
  writer.seal(table_.segments);
  return false;
}

void Store::flush(Time now) {
  for (Shard& shard : table_.shards) {
    const Locked lock(shard.lock);
    shard.flushed_through = shard.sequence;
    shard.items.set(0);
    shard.bytes.set(0);
    shard.packed_items.set(0);
    shard.saved_bytes.set(0);
  }
  table_.segments.sweep_all_by(now);
}

std::size_t Store::purge(std::size_t shard_number, Writer& writer, Time now) {
  Shard& shard = table_.shards[shard_number];
  std::vector<Ref> refs;
  const Locked lock(shard.lock);
  table_.index.collect(shard_number, refs);
  table_.visit(refs, [&](const Item& item) {
    shard.lock.assert_held();
    if (!table_.gone(shard, item, now)) return;
    writer.note_reclaimed(item.fetched());
    table_.remove(shard, table_.slot_of(item, table_.index.home(table_.hash(item.key()))));
  });
  return refs.size();
}

void Store::visit_slice(std::size_t shard_number, unsigned slice, unsigned slices, Time now,
                        const ItemVisitor& visit) {
  Shard& shard = table_.shards[shard_number];
  std::vector<Ref> refs;
  const Locked lock(shard.lock);
  table_.index.collect(shard_number, refs, slice, slices);
  table_.visit(refs, [&](const Item& item) {
    shard.lock.assert_held();
    if (!table_.gone(shard, item, now)) visit(item, table_.cas_of(item, shard_number));
  });
}

StoreTotals Store::totals() {
  StoreTotals sum{.index_bytes = resizer_.index_bytes(),
                  .segment_bytes = table_.segments.used_bytes(),
                  .oldest_opened = table_.segments.oldest_opened()};
  for (const Shard& shard : table_.shards) {
    sum.items += shard.items.get();
    sum.bytes += shard.bytes.get();
    sum.packed_items += shard.packed_items.get();
    sum.saved_bytes += shard.saved_bytes.get();
  }
  for (const Writer& writer : allocator_.writers()) {
    sum.evictions += writer.evictions.get();
    sum.evicted_unfetched += writer.evicted_unfetched.get();
    sum.evicted_nonzero += writer.evicted_nonzero.get();
    sum.last_eviction = std::max(sum.last_eviction, writer.last_eviction.get());
    sum.reclaimed += writer.reclaimed.get();
    sum.expired_unfetched += writer.expired_unfetched.get();
    sum.moved_bytes += writer.moved_bytes.get();
  }
  return sum;
}

Store::Fullness Store::fullness() {
  const std::size_t sampled = std::min<std::size_t>(shard_count(), 2048);
  const SegmentPool& pool = table_.segments;
  const std::size_t low = pool.low();
  Fullness sum{.capacity = (std::max(pool.high(), low) - low) << table_.geometry.segment_bits};
  for (const Shard& shard : std::span(table_.shards).first(sampled)) {
    sum.live_bytes += shard.bytes.get() * (shard_count() / sampled);
  }
  for (const Writer& writer : allocator_.writers()) sum.evictions += writer.evictions.get();
  return sum;
}

void Store::review_all_again() {
  for (Segment* segment : table_.segments.queued()) table_.segments.request_review(*segment);
}

bool Store::set_memory_limit(std::size_t limit) {
  if (!table_.memory.extend(limit)) return false;
  memory_limit_ = limit;
  return true;
}

void Store::drain(Time now, const ItemVisitor& visit) {
  allocator_.seal_all();
  SegmentPool& pool = table_.segments;
  const std::size_t segment_size = table_.geometry.segment_size();
  const auto release_if_empty = [&](Segment& segment) {
    if (segment.free != segment_size || std::exchange(segment.used, 0) == 0) return;
    table_.memory.release(pool.start_of(segment), segment_size);
  };

  table_.memory.release(0, resizer_.index_bytes());
  std::vector<Segment*> emptied;
  for (Segment* segment : pool.queued()) {
    emptied = {segment};
    for (Ref ref = pool.start_of(*segment), end = ref + segment->used; ref < end;) {
      Item& item = table_.item_at(ref);
      ref += item.Record::size();
      if (item.is_chunk() || item.dead()) continue;
      const std::uint64_t hash = table_.hash(item.key());
      Shard& shard = table_.shard_of(hash);
      const Locked lock(shard.lock);
      if (!table_.gone(shard, item, now)) visit(item, table_.cas_of(item, hash));
      for (const Extent& extent : item.value().extents) {
        emptied.push_back(&table_.segment_of(extent.data));
      }
      table_.destroy(item);
    }
    for (Segment* candidate : emptied) release_if_empty(*candidate);
  }
}

std::uint64_t Store::highest_cas() {
  std::uint64_t latest = 0;
  for (Shard& shard : table_.shards) {
    const Locked lock(shard.lock);
    latest = std::max(latest, shard.sequence);
  }
  return table_.cas_for(latest, shard_count() - 1);
}

void Store::succeed(std::uint64_t hash_seed, std::uint64_t highest_cas) {
  table_.seed = hash_seed;
  for (Shard& shard : table_.shards) {
    const Locked lock(shard.lock);
    shard.sequence = highest_cas >> table_.geometry.shard_bits;
  }
}

}  // namespace memlease
