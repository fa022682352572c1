#pragma once

#include <functional>
#include <vector>

#include "store/item_table.hpp"
#include "store/writer.hpp"

namespace memlease {

// Called, under the shard's lock, for a live item that is about to be evicted.
using EvictionListener = std::function<void(const Item&, Time now)>;

// One walk over a claimed segment. It always removes expired and flushed items, and plans the
// segment's next sweep. It locks a shard at a time, so the caller must hold none.
//
// 1. Records lie end to end from the segment's start to `used`, before and after the walk.
// 2. Others may kill a record during the walk, but they add none and move none.
// 3. A record moves only under its shard's lock, and never in a segment that is pinned.
class Cleaner {
 public:
  Cleaner(ItemTable& table, Writer& writer, const EvictionListener& listener, Segment& segment,
          Time now);

  void sweep();
  // Slides the survivors to the front, unless a reader pins the segment meanwhile.
  void compact(eviction::Visit visit);
  // Moves the survivors to the writer, calling `make_room` when that is full. Returns whether the
  // segment is now empty and unpinned.
  bool evacuate(const std::function<bool()>& make_room);

 private:
  struct Found {
    Record* record;
    std::uint64_t hash;
  };

  // Calls `keep(record, hash)`, under the lock, for each record that is not dropped. While that
  // returns false, it is called again after `retry()`; the walk ends if that returns false too.
  template <typename Keep, typename Retry>
  bool walk(bool moves, const Keep& keep, const Retry& retry);
  std::size_t find_next(Ref& ref, bool moves, std::span<Found> found);
  bool survives(Shard& shard, const Found& found) REQUIRES(shard.lock);
  void note_survivor(const Shard& shard, Item& item);
  void plan_next_sweep();

  ItemTable& table_;
  Writer& writer_;
  const EvictionListener& listener_;
  Segment& segment_;
  const Time now_;
  const Ref start_;
  eviction::Visit visit_;

  Time earliest_expiry_ = kNever;
  std::vector<Time> expiries_;  // One for each `sample_bytes()` of mortal survivors.
  std::size_t unsampled_bytes_ = 0;
};

}  // namespace memlease
