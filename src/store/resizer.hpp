#pragma once

#include <optional>
#include <vector>

#include "store/allocator.hpp"

namespace memlease {

// Moves the borders between the index, the items and the memory that is not ours, a bounded step at
// a time. Thread-safe; the caller must hold no shard lock.
//
// 1. The largest table of the index ends below the pool's low edge. So the edge rises before a
// table
//    grows, and falls only after every table has shrunk.
// 2. A segment leaves the pool only when it is empty and unpinned.
// 3. The pool always keeps enough segments for every writer to open one.
class Resizer {
 public:
  Resizer(ItemTable& table, Allocator& allocator);

  // Whether a shard with this many entries should get a larger table.
  static bool crowded(std::size_t entries, std::size_t blocks) {
    return entries * 100 > blocks * Index::kBlockSlots * kCrowdedPercent;
  }

  // Takes a step towards a larger table for the shard, unless another thread is resizing.
  void grow_index_soon(std::size_t shard, Writer& writer, Time now);
  // Gives the shard a larger table now. Fails if the memory cannot be had.
  bool grow_index(std::size_t shard, Writer& writer, Time now);

  void reserve(std::size_t items, std::size_t item_bytes, Writer& writer, Time now);

  // Takes a step towards an index that fits the items, and a pool that fits `memory` bytes.
  // Returns whether another call could do more.
  bool fit(std::size_t memory, Writer& writer, Time now);

  bool over(std::size_t memory) const { return table_.segments.high() > high_for(memory); }
  std::size_t index_bytes() const { return table_.segments.low() << table_.geometry.segment_bits; }

 private:
  static constexpr std::size_t kCrowdedPercent = 95;

  enum class Growth { kGrown, kUnderWay, kStuck };
  struct Entry {
    std::uint64_t hash;
    Ref ref;
    std::size_t item_size;
  };

  std::size_t high_for(std::size_t memory) const;
  std::size_t max_blocks() const;
  std::size_t blocks_to_hold(std::size_t items, std::size_t item_size) const;
  std::size_t next_blocks(std::size_t shard) const;
  Growth grow_step(std::size_t shard, Writer& writer, Time now) REQUIRES(mutex_);
  void plan_shrink() REQUIRES(mutex_);
  bool shrink_step(Writer& writer) REQUIRES(mutex_);
  void rebuild(std::size_t shard_number, std::size_t blocks, Writer& writer) REQUIRES(mutex_);

  ItemTable& table_;
  Allocator& allocator_;
  const std::size_t min_segments_;

  Mutex mutex_;
  std::size_t planned_blocks_ GUARDED_BY(mutex_) =
      1;  // What a shard's table becomes when it next changes.
  std::optional<std::size_t> next_to_shrink_ GUARDED_BY(mutex_);
  std::size_t calls_until_plan_ GUARDED_BY(mutex_) = 0;
};

}  // namespace memlease
