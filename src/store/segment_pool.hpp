#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cstdint>
#include <deque>
#include <vector>

#include "base/clock.hpp"
#include "base/counter.hpp"
#include "base/lock.hpp"
#include "base/mapping.hpp"
#include "store/geometry.hpp"
#include "store/group_bounds.hpp"

namespace memlease {

// The books of one stretch of item memory. All zeros is an unused segment.
struct alignas(64) Segment {
  enum class State : std::uint8_t {
    kUnused,
    kOpen,     // A writer appends to it.
    kSealed,   // In the queue.
    kClaimed,  // In the queue, and one thread is cleaning it.
  };

  std::atomic<std::uint32_t> free;  // Bytes of dead records, and the tail once it is sealed.
  std::atomic<std::uint32_t> hot;   // Bytes of items with heat.
  std::atomic<std::uint32_t> pins;
  std::atomic<std::uint32_t> generation;  // Counts the times that its records may have moved.
  std::atomic<Time> sweep_at;             // When it is next worth looking for expired items.

  // The rest belongs to whoever opened or claimed the segment, and otherwise to the pool.
  Time opened;
  std::uint32_t used;
  std::uint32_t counted_hot;
  std::uint32_t reviews;  // Counts the times that it was put up for review.
  bool counted_pinned;
  State state;
  Segment* older;
  Segment* newer;
};

// A dead chunk that may be filled again where it lies, if its segment has not been cleaned since.
struct Hole {
  Ref ref;
  std::uint32_t size;
  std::uint32_t generation;
};

// Decides which segment gives up its room next. Thread-safe.
//
// Segments [low, high) hold items. The index has those below, and those above are given back to the
// system. Written segments queue in the order of their sealing.
//
// 1. A segment is unused, open to one writer, sealed, or claimed by one cleaner. Its state changes
//    under the mutex. The queue holds exactly the sealed and the claimed.
// 2. The bitmaps and the bounds may promise too much of a sealed segment, but never too little.
// 3. No call looks at every segment, but for sweep_all_by() and queued().
class SegmentPool {
 public:
  SegmentPool(const Geometry& geometry, std::size_t max_count, std::size_t low, std::size_t high);

  Segment& at(std::size_t number) const { return segments_[number]; }
  Segment& containing(Ref ref) const { return at(ref >> segment_bits_); }
  std::size_t number_of(const Segment& segment) const {
    return static_cast<std::size_t>(&segment - segments_);
  }
  Ref start_of(const Segment& segment) const { return number_of(segment) << segment_bits_; }

  void add_free(Segment& segment, std::size_t bytes) {
    const std::size_t before = segment.free.fetch_add(static_cast<std::uint32_t>(bytes));
    assert(before + bytes <= segment_size_);
    if ((before ^ (before + bytes)) >= advertised_step_) [[unlikely]]
      advertise(segment);
  }
  // Needed for claim_any_with_room(). Call it before any segment is used.
  void track_every_byte() { advertised_step_ = 1; }
  void sweep_by(Segment& segment, Time time) {
    if (time >= segment.sweep_at.load()) return;
    lower_to(segment.sweep_at, time);
    sweep_times_.note(number_of(segment), time.count());
  }
  void sweep_all_by(Time time);

  // Each of these hands a segment to the caller alone, or none.
  Segment* claim_unused();
  // One that is unpinned, and has at least `bytes` free.
  Segment* claim_roomy(std::size_t bytes);
  // The same, by a search that misses none.
  Segment* claim_any_with_room(std::size_t bytes);
  // One that is due for a sweep. If that one is open, it goes to `open` instead.
  Segment* claim_due(Time now, Segment** open = nullptr);
  // Each segment that is sealed is put up for review, until it is opened again. This is the one
  // that has waited longest.
  Segment* claim_for_review();
  void request_review(Segment& segment);
  bool awaits_review() const;
  struct Victim {
    Segment* segment;
    bool cool;  // Hot items have more than their share of the memory.
  };
  // The oldest that is unpinned, passing over hot ones while they are within their share.
  Victim claim_oldest();

  // A claim ends in one of these.
  void open(Segment& segment, Time now);
  void release(Segment& segment, bool as_newest);
  void seal(Segment& segment);

  enum class Refill { kFilled, kGone, kPinned };
  // Pins the hole's segment and calls `fill()`, which returns the bytes that it took; unless the
  // hole is gone, or a reader may still be sending it. The caller has `own_pins` pins on that
  // segment.
  template <typename Fill>
  Refill refill(const Hole& hole, std::size_t own_pins, Fill fill) {
    Segment& segment = containing(hole.ref);
    const Locked lock(mutex_);
    if (segment.state == Segment::State::kClaimed || segment.generation != hole.generation)
      return Refill::kGone;
    if (segment.pins != own_pins) return Refill::kPinned;
    ++segment.pins;
    segment.free -= static_cast<std::uint32_t>(fill());
    if (segment.state == Segment::State::kSealed) renew(segment);
    return Refill::kFilled;
  }

  enum class Edge { kLow, kHigh };
  // Claims the segment at an edge, unless it is busy or pinned. If it is open, it goes to `open`.
  Segment* claim_edge(Edge edge, Segment** open);
  // Takes a claimed, empty segment at an edge out of the pool.
  void retire(Edge edge);
  void extend(std::size_t low, std::size_t high);

  std::size_t low() const { return low_; }
  std::size_t high() const { return high_; }
  bool has_unused() const { return unused_ != 0; }
  std::size_t used_bytes() const {
    const std::size_t taken = low_ + unused_;
    return (std::max<std::size_t>(high_, taken) - taken) << segment_bits_;
  }
  // What writers can have for little or no moving of items. It stops counting at `enough`.
  std::size_t reusable_bytes(std::size_t enough) const;
  // Whether pins keep a large share of the segments from being reused.
  bool crowded_by_pins() const { return pinned_ > (high_ - low_) / 4; }
  // Whether pins keep an eighth of them, that are mostly dead, from being reused. By a sample.
  bool dead_bytes_are_pinned() const;
  // When the oldest segment was last opened, or kNever.
  Time oldest_opened() const;
  // The queue, oldest first.
  std::vector<Segment*> queued() const;

 private:
  static constexpr std::size_t kFinestShare = 32;
  static constexpr std::array<std::size_t, 6> kShares{24, 16, 8, 4, 2, 1};  // In 32nds.

  std::size_t share_bytes(std::size_t level) const {
    return segment_size_ / kFinestShare * kShares[level];
  }
  void advertise(const Segment& segment);
  Segment* claim_advertised(std::size_t level, std::size_t bytes) REQUIRES(mutex_);
  Segment* take_unused(Segment& segment) REQUIRES(mutex_);
  static Segment* try_claim(Segment& segment);
  void recount(Segment& segment) REQUIRES(mutex_);
  void unlink(Segment& segment) REQUIRES(mutex_);
  void link_newest(Segment& segment) REQUIRES(mutex_);
  void put_up_for_review(Segment& segment) REQUIRES(mutex_);
  void renew(Segment& segment) REQUIRES(mutex_) {
    unlink(segment);
    link_newest(segment);
  }

  const unsigned segment_bits_;
  const std::size_t segment_size_;
  std::size_t advertised_step_ = segment_size_ / kFinestShare;
  Mapping books_;
  Segment* const segments_;
  // For each of kShares, a bit for each segment that may have that much free.
  std::array<std::vector<std::atomic<std::uint64_t>>, kShares.size()> roomy_;
  GroupBounds shortages_;  // Of minus the free bytes.
  GroupBounds sweep_times_;

  alignas(64) std::atomic<std::size_t> low_;
  std::atomic<std::size_t> high_;
  std::atomic<std::size_t> unused_;
  std::atomic<std::size_t> pinned_ = 0;

  mutable Mutex mutex_;
  Segment* oldest_ GUARDED_BY(mutex_) = nullptr;
  Segment* newest_ GUARDED_BY(mutex_) = nullptr;
  struct Review {
    Segment* segment;
    std::uint32_t number;  // Only a segment's latest counts.
  };
  std::deque<Review> reviews_ GUARDED_BY(mutex_);
  std::size_t hot_bytes_ GUARDED_BY(mutex_) = 0;
  std::size_t unused_below_ GUARDED_BY(mutex_);  // No segment at or above this is unused.
  std::size_t roomy_cursor_ GUARDED_BY(mutex_) = 0;
  std::size_t recount_cursor_ GUARDED_BY(mutex_) = 0;
};

}  // namespace memlease
