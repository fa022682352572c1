#pragma once

#include <atomic>
#include <deque>

#include "store/cleaner.hpp"

namespace memlease {

enum class Room {
  kMade,
  kFull,     // Only eviction would help, and that is turned off.
  kBlocked,  // Pins or other threads hold what could be reused. Try again soon.
};

// Finds room for writers: dead bytes first, then unused memory, then expired items, and only then
// live ones. Thread-safe; the caller must hold no shard lock.
class Allocator {
 public:
  Allocator(ItemTable& table, std::size_t writer_count, bool may_evict);
  ~Allocator();

  std::deque<Writer>& writers() { return writers_; }
  void set_eviction_listener(EvictionListener listener) { listener_ = std::move(listener); }
  bool may_evict() const { return may_evict_; }

  // Gives the writer a segment with room for `writer.lack.bytes`.
  Room make_room(Writer& writer, Time now);
  // Sweeps one segment, if one is due.
  bool sweep_one(Writer& writer, Time now);
  // Empties the segment at an edge of the pool, and takes it out. Fails if it is busy.
  bool retire_edge(SegmentPool::Edge edge, Writer& writer, Time now);
  void seal_all(const Segment* only = nullptr);

 private:
  Cleaner cleaner(Writer& writer, Segment& segment, Time now) {
    return {table_, writer, listener_, segment, now};
  }
  // What the writer lacks, or so many 32nds of a segment if that is more.
  std::size_t at_least(const Writer& writer, std::size_t share) const {
    return std::max(writer.lack.bytes, table_.geometry.segment_32nds(share));
  }
  void sweep(Writer& writer, Segment& segment, Time now);
  Segment* claim_without_evicting(Writer& writer, Time now);
  bool should_await_readers(const Writer& writer, Time now);
  bool open_if_roomy(Writer& writer, Segment& segment, std::size_t bytes, Time now);

  ItemTable& table_;
  SegmentPool& pool_;
  const std::size_t segment_size_;
  const bool may_evict_;
  EvictionListener listener_;
  std::deque<Writer> writers_;
  // The bytes that may be moved to win back thinly spread room. Writes earn it.
  std::atomic<std::int64_t> credit_ = 0;
  std::atomic<Time> awaiting_readers_since_ = kNever;
};

}  // namespace memlease
