#include "store/item_table.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

namespace memlease {

ItemTable::ItemTable(std::size_t memory_limit, std::size_t threads, std::uint64_t hash_seed,
                     PrefixDeletes& prefix_deletes)
    : geometry(memory_limit, threads),
      seed(hash_seed),
      memory(memory_limit, geometry.max_memory),
      shards(geometry.shard_count()),
      index(memory.data(), geometry),
      segments(geometry, memory.reserved() >> geometry.segment_bits, index_segments(1),
               memory_limit >> geometry.segment_bits),
      prefixes(prefix_deletes) {
  memory.use_huge_pages();
}

ItemTable::~ItemTable() {
  for (const Segment* segment : segments.queued()) {
    for (Ref ref = segments.start_of(*segment), end = ref + segment->used; ref < end;) {
      const Item& item = item_at(ref);
      if (!item.is_chunk() && !item.dead() && item.chunked()) delete &item.blob();
      ref += item.Record::size();
    }
  }
}

std::size_t ItemTable::index_segments(std::size_t blocks) const {
  const std::size_t bytes = blocks * Index::row_size(geometry);
  return (bytes + geometry.segment_size() - 1) >> geometry.segment_bits;
}

void ItemTable::count_hot(const Item& item, bool hot) const {
  count_hot(static_cast<const Record&>(item), hot);
  if (!item.chunked() || std::exchange(item.blob().counted_hot, hot) == hot) return;
  for (const Extent& extent : item.blob().extents) count_hot(Chunk::of(extent), hot);
}

void ItemTable::remove(Shard& shard, Index::Slot slot) {
  Item& item = item_at(slot.ref());
  slot.clear();
  shard.entries.subtract();
  uncount(shard, item);
  destroy(item);
}

void ItemTable::note_holes(std::span<const Extent> extents, std::vector<Hole>& holes) const {
  constexpr std::size_t kMaxHoles = 512;
  if (holes.size() >= kMaxHoles) holes.clear();
  for (const Extent& extent : extents) {
    if (extent.size < geometry.min_hole_size() || holes.size() == kMaxHoles) continue;
    const Chunk& chunk = Chunk::of(extent);
    holes.push_back({ref_of(&chunk), static_cast<std::uint32_t>(sizeof(Chunk) + extent.size),
                     segment_of(&chunk).generation});
  }
}

void ItemTable::charge(Blob& blob) {
  constexpr std::size_t kMallocOverhead = 32;
  const std::size_t bytes =
      sizeof blob + blob.extents.capacity() * sizeof(Extent) + kMallocOverhead;
  heap.take(bytes - blob.charged_bytes);
  blob.charged_bytes = static_cast<std::uint32_t>(bytes);
}

void ItemTable::destroy(Item& item) {
  if (item.packed()) --dictionary_uses[PackedHeader::of(item.value())->dictionary];
  if (item.chunked()) {
    const std::unique_ptr<Blob> blob(&item.blob());
    heap.give_back(blob->charged_bytes);
    for (const Extent& extent : blob->extents) prefetch_for_write(&Chunk::of(extent));
    for (const Extent& extent : blob->extents) destroy_record(Chunk::of(extent), blob->counted_hot);
  }
  destroy_record(item, item.heat() != 0);
}

Record& ItemTable::relocate(Record& record, char* to, std::uint64_t hash) const {
  if (record.is_chunk()) {
    auto& chunk = static_cast<Chunk&>(record);
    Extent& extent = *std::ranges::find(chunk.blob->extents, chunk.data(), &Extent::data);
    std::memmove(to, record.bytes(), record.size());
    extent = extent_of(*reinterpret_cast<Chunk*>(to));
  } else {
    slot_of(static_cast<Item&>(record), index.home(hash)).point_to(ref_of(to));
    std::memmove(to, record.bytes(), record.size());
    auto& item = *reinterpret_cast<Item*>(to);
    if (item.chunked()) item.blob().owner = &item;
  }
  return *reinterpret_cast<Record*>(to);
}

}  // namespace memlease
