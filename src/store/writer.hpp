#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "base/counter.hpp"
#include "base/lock.hpp"
#include "store/segment_pool.hpp"

namespace memlease {

// One thread's place in the log: the segment that it appends to, and what its cleaning did.
class alignas(64) Writer {
 public:
  // Room for records. Their sizes and keys must be written before this ends.
  struct Space {
    explicit operator bool() const { return at != nullptr; }

    std::unique_lock<SpinLock> lock;
    char* at = nullptr;
    std::size_t size = 0;
    Segment* segment = nullptr;
  };

  // Why a write failed.
  struct Lack {
    enum Kind { kBytes, kIndexSlot, kFreshStart, kUnpackedValue } kind = kBytes;
    std::size_t bytes = 0;
  };

  // Takes `most` bytes, or as few as `least`. Otherwise it notes the lack, for Store::make_room.
  Space take(std::size_t least, std::size_t most) {
    std::unique_lock lock(lock_);
    lock_.assert_held();
    const std::size_t size = std::min(most, static_cast<std::size_t>(end_ - at_));
    if (size < least) [[unlikely]] {
      lack = {Lack::kBytes, least};
      return {};
    }
    at_ += size;
    return {std::move(lock), at_ - size, size, segment_};
  }
  Space take(std::size_t size) { return take(size, size); }

  // Starts appending to a claimed segment, whose memory begins at `start`.
  void open(SegmentPool& pool, Segment& segment, char* start, std::size_t size, Time now) {
    const Locked lock(lock_);
    assert(segment_ == nullptr);
    pool.open(segment, now);
    segment_ = &segment;
    start_ = start;
    at_ = start + segment.used;
    end_ = start + size;
  }

  // Seals the open segment; if `only` is given, only if it is that one. Any thread may call this.
  void seal(SegmentPool& pool, const Segment* only = nullptr) {
    const Locked lock(lock_);
    if (segment_ == nullptr || (only != nullptr && only != segment_)) return;
    segment_->used = static_cast<std::uint32_t>(at_ - start_);
    pool.seal(*segment_);
    segment_ = nullptr;
    at_ = end_ = nullptr;
  }

  void note_reclaimed(bool was_read) {
    reclaimed.add();
    expired_unfetched.add(was_read ? 0 : 1);
  }

  // Of the large values that this thread removed last. Filling them again saves compaction.
  std::vector<Hole> holes;
  Lack lack;
  bool may_evict = true;  // Off for a write that is not worth it.
  // A shard whose index should grow, once no lock is held.
  std::optional<std::size_t> crowded_shard;

  Counter evictions;
  Counter evicted_unfetched;
  Counter evicted_nonzero;
  Counter last_eviction;  // Its second in the high half, and the item's idle seconds in the low.
  Counter reclaimed;
  Counter expired_unfetched;
  Counter moved_bytes;

 private:
  SpinLock lock_;  // Contended only when another thread seals the segment.
  Segment* segment_ GUARDED_BY(lock_) = nullptr;
  char* start_ GUARDED_BY(lock_) = nullptr;
  char* at_ GUARDED_BY(lock_) = nullptr;
  char* end_ GUARDED_BY(lock_) = nullptr;
};

}  // namespace memlease
