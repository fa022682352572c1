#include "store/resizer.hpp"

#include <algorithm>
#include <cmath>

namespace memlease {
namespace {

std::size_t blocks_for(std::size_t entries, std::size_t load_percent) {
  return entries * 100 / load_percent / Index::kBlockSlots + 1;
}

}  // namespace

Resizer::Resizer(ItemTable& table, Allocator& allocator)
    : table_(table), allocator_(allocator), min_segments_(2 * allocator.writers().size() + 8) {}

std::size_t Resizer::high_for(std::size_t memory) const {
  return std::max(memory >> table_.geometry.segment_bits, table_.segments.low() + min_segments_);
}

// Even the smallest items need an index of under a third of the memory.
std::size_t Resizer::max_blocks() const {
  const std::size_t memory = table_.segments.high() << table_.geometry.segment_bits;
  return memory / 3 / Index::row_size(table_.geometry);
}

// For that many items, or as many as the memory holds, in the shard that gets the most of them.
std::size_t Resizer::blocks_to_hold(std::size_t items, std::size_t item_size) const {
  constexpr std::size_t kIndexBytesPerItem = 7;
  const std::size_t memory = table_.segments.high() << table_.geometry.segment_bits;
  const std::size_t fitting = memory / (std::min(item_size, memory) + kIndexBytesPerItem);
  const std::size_t average = std::min(items, fitting) >> table_.geometry.shard_bits;
  const auto luck = static_cast<std::size_t>(3 * std::sqrt(average));
  return blocks_for(average + luck, kCrowdedPercent);
}

// Doubles a table, but not far beyond what a cache full of items like this shard's would need.
std::size_t Resizer::next_blocks(std::size_t shard) const {
  const Shard& sample = table_.shards[shard];
  const std::size_t item_size = sample.bytes.get() / std::max<std::size_t>(sample.items.get(), 1);
  const std::size_t blocks = table_.index.blocks(shard);
  const std::size_t least = blocks + blocks / 32 + 1;
  return std::min(std::clamp(blocks_to_hold(SIZE_MAX, item_size), least, 2 * blocks), max_blocks());
}

void Resizer::reserve(std::size_t items, std::size_t item_bytes, Writer& writer, Time now) {
  const Locked lock(mutex_);
  const std::size_t item_size = item_bytes / std::max<std::size_t>(items, 1);
  planned_blocks_ =
      std::max(planned_blocks_, std::min(blocks_to_hold(items, item_size), max_blocks()));
  for (std::size_t shard = 0; shard < table_.shards.size(); ++shard) {
    while (table_.index.blocks(shard) < planned_blocks_) {
      if (grow_step(shard, writer, now) == Growth::kStuck) return;
    }
  }
}

Resizer::Growth Resizer::grow_step(std::size_t shard, Writer& writer, Time now) {
  const std::size_t blocks = table_.index.blocks(shard);
  if (planned_blocks_ <= blocks) {
    planned_blocks_ = std::max(planned_blocks_, next_blocks(shard));
    next_to_shrink_.reset();
  }
  if (planned_blocks_ <= blocks) return Growth::kStuck;

  // Any growth will do for now, so a request never waits for more than one row of blocks. The
  // first touch of a huge page can take milliseconds, so a step makes one, and a rebuild none.
  SegmentPool& pool = table_.segments;
  const std::size_t page_ahead = index_bytes() + Mapping::kHugePage;
  while (pool.low() < table_.index_segments(planned_blocks_)) {
    const std::uint64_t work = writer.moved_bytes.get() + writer.reclaimed.get();
    const bool retired = allocator_.retire_edge(SegmentPool::Edge::kLow, writer, now);
    if (retired) table_.memory.data()[index_bytes() - 1] = 0;
    const bool was_empty = work == writer.moved_bytes.get() + writer.reclaimed.get();
    if (retired && was_empty && index_bytes() < page_ahead) continue;
    if (pool.low() >= table_.index_segments(blocks + 1)) break;
    return retired ? Growth::kUnderWay : Growth::kStuck;
  }
  const std::size_t available = index_bytes() / Index::row_size(table_.geometry);
  rebuild(shard, std::min(planned_blocks_, available), writer);
  return Growth::kGrown;
}

void Resizer::grow_index_soon(std::size_t shard, Writer& writer, Time now) {
  if (!mutex_.try_lock()) return;
  const Locked lock(mutex_, std::adopt_lock);
  if (crowded(table_.shards[shard].entries.get(), table_.index.blocks(shard))) {
    grow_step(shard, writer, now);
  }
}

bool Resizer::grow_index(std::size_t shard, Writer& writer, Time now) {
  const std::size_t blocks = table_.index.blocks(shard);
  const Locked lock(mutex_);
  Growth growth = table_.index.blocks(shard) > blocks ? Growth::kGrown : Growth::kUnderWay;
  while (growth == Growth::kUnderWay) growth = grow_step(shard, writer, now);
  return growth == Growth::kGrown;
}

bool Resizer::fit(std::size_t memory, Writer& writer, Time now) {
  if (!mutex_.try_lock()) return false;
  const Locked lock(mutex_, std::adopt_lock);
  SegmentPool& pool = table_.segments;
  const unsigned bits = table_.geometry.segment_bits;

  if (calls_until_plan_-- == 0) {
    calls_until_plan_ = table_.geometry.shard_count() / 32;
    const bool short_of_memory = !pool.has_unused() || memory < (pool.high() << bits) / 2;
    if (short_of_memory && !next_to_shrink_) plan_shrink();
  }
  const bool shrinking = shrink_step(writer);

  if (pool.high() < memory >> bits) {
    pool.extend(pool.low(), memory >> bits);
  } else if (over(memory) && allocator_.retire_edge(SegmentPool::Edge::kHigh, writer, now)) {
    table_.memory.release(pool.high() << bits, table_.geometry.segment_size());
    return true;
  }
  return shrinking;
}

void Resizer::plan_shrink() {
  constexpr std::size_t kLoadAfterShrinking = 85;
  std::size_t most = 0;
  for (const Shard& shard : table_.shards) most = std::max<std::size_t>(most, shard.entries.get());
  const std::size_t blocks = blocks_for(most, kLoadAfterShrinking);
  if (table_.index_segments(blocks) * 4 > table_.segments.low() * 3) return;
  planned_blocks_ = blocks;
  next_to_shrink_ = 0;
}

bool Resizer::shrink_step(Writer& writer) {
  constexpr int kShardsPerStep = 4;
  for (int i = 0; i < kShardsPerStep && next_to_shrink_; ++i) {
    const std::size_t shard = (*next_to_shrink_)++;
    if (shard == table_.geometry.shard_count()) {
      table_.segments.extend(table_.index_segments(planned_blocks_), table_.segments.high());
      next_to_shrink_.reset();
    } else if (table_.index.blocks(shard) > planned_blocks_) {
      rebuild(shard, planned_blocks_, writer);
      if (table_.index.blocks(shard) > planned_blocks_) next_to_shrink_.reset();  // It has grown.
    }
  }
  return next_to_shrink_.has_value();
}

void Resizer::rebuild(std::size_t shard_number, std::size_t blocks, Writer& writer) {
  Shard& shard = table_.shards[shard_number];
  Index& index = table_.index;
  const Locked lock(shard.lock);
  if (blocks < index.blocks(shard_number) && crowded(shard.entries.get(), blocks)) return;

  assert(table_.index_segments(blocks) <= table_.segments.low());
  std::vector<Ref> refs;
  std::vector<Entry> entries;
  refs.reserve(shard.entries.get());
  entries.reserve(shard.entries.get());
  index.collect(shard_number, refs);
  table_.visit(refs, [&](const Item& item) {
    entries.push_back({table_.hash(item.key()), table_.ref_of(&item), item.size()});
  });
  index.reset(shard_number, blocks);
  for (const auto& [hash, ref, item_size] : entries) {
    if (const Index::Slot slot = index.vacancy(hash, index.home(hash))) {
      slot.occupy(hash, ref, item_size);
      continue;
    }
    // It takes over twenty keys with the same two buckets to get here.
    shard.entries.subtract();
    ItemTable::uncount(shard, table_.item_at(ref));
    table_.destroy(table_.item_at(ref));
    writer.evictions.add();
  }
}

}  // namespace memlease
