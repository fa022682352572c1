#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cassert>
#include <cstdint>
#include <span>
#include <vector>

#include "base/words.hpp"
#include "store/geometry.hpp"

namespace memlease {

// Maps hashes to items: a cuckoo table for each shard, with buckets of one cache line.
//
// The tables are made of blocks, interleaved at the start of the store's memory: every shard's
// first block, then every shard's second, and so on. So they grow and shrink in place, by any
// amount. A call needs the lock of the shard that it names, unless it says otherwise.
//
// 1. An entry is in one of its hash's two buckets, and keeps its tag for life.
// 2. Either bucket and the tag give the other bucket, so an entry moves without its key being read.
// 3. A table changes size only by being emptied and filled again.
class Index {
 public:
  static constexpr unsigned kBucketSlots = 10;
  static constexpr std::size_t kBlockBuckets = 16;
  static constexpr std::size_t kBlockSlots = kBlockBuckets * kBucketSlots;
  static constexpr std::size_t kBlockSize = kBlockBuckets * kCacheLine;

  struct alignas(kCacheLine) Bucket {
    std::uint32_t match(std::uint8_t tag) const {
      return match_16(this, static_cast<char>(tag)) & ((1U << kBucketSlots) - 1);
    }

    std::uint8_t tags[kBucketSlots];  // 0 is an empty slot.
    std::uint8_t ref_high[kBucketSlots];
    std::uint32_t size_classes;  // Three bits a slot.
    std::uint32_t ref_low[kBucketSlots];
  };

  class Slot {
   public:
    // Past this, the processor's own prefetching has caught on.
    static constexpr std::size_t kMaxSizeHint = 896;

    Slot() = default;
    Slot(Bucket* bucket, unsigned position) : bucket_(bucket), position_(position) {}

    explicit operator bool() const { return bucket_ != nullptr; }
    std::uint8_t& tag() const { return bucket_->tags[position_]; }
    Ref ref() const {
      return Ref{bucket_->ref_high[position_]} << 32 | bucket_->ref_low[position_];
    }
    void point_to(Ref ref) const {
      assert(ref < Geometry::kMaxMemory);
      bucket_->ref_high[position_] = static_cast<std::uint8_t>(ref >> 32);
      bucket_->ref_low[position_] = static_cast<std::uint32_t>(ref);
    }
    // The item's size, rounded up, so that all of it can be prefetched before any has been seen.
    std::size_t size_hint() const { return kClassSizes[size_class()]; }

    void occupy(std::uint64_t hash, Ref ref, std::size_t item_size) const {
      unsigned size_class = 0;
      for (const std::size_t size : std::span(kClassSizes).first<kClassMask>()) {
        size_class += size < item_size ? 1 : 0;
      }
      fill(tag_of(hash), ref, size_class);
    }
    void move_to(const Slot& other) const {
      other.fill(tag(), ref(), size_class());
      clear();
    }
    void clear() const { tag() = 0; }

   private:
    static constexpr unsigned kClassMask = 7;
    static constexpr std::array<std::uint16_t, kClassMask + 1> kClassSizes{
        48, 80, 128, 192, 256, 384, 576, kMaxSizeHint};

    unsigned size_class() const { return bucket_->size_classes >> 3 * position_ & kClassMask; }
    void fill(std::uint8_t new_tag, Ref ref, unsigned new_class) const {
      tag() = new_tag;
      point_to(ref);
      bucket_->size_classes ^= (size_class() ^ new_class) << 3 * position_;
    }

    Bucket* bucket_ = nullptr;
    unsigned position_ = 0;
  };

  // The two buckets where a hash may be.
  struct Home {
    // Calls `accept(slot)` for slots with the hash's tag, and returns the first that it accepts.
    template <typename Accept>
    [[gnu::always_inline]] Slot find(Accept accept) const {
      for (std::uint32_t matches = buckets[0]->match(tag) | buckets[1]->match(tag) << 16;
           matches != 0; matches &= matches - 1) {
        const auto bit = static_cast<unsigned>(std::countr_zero(matches));
        const Slot slot(buckets[bit / 16], bit % 16);
        if (accept(slot)) return slot;
      }
      return {};
    }
    void prefetch() const {
      prefetch_for_read(buckets[0]);
      prefetch_for_read(buckets[1]);
    }

    Bucket* buckets[2];
    std::uint32_t table_size;
    std::uint8_t tag;
  };

  // A row has a block to spare, or all of a shard's blocks would compete for the same cache sets.
  static std::size_t row_size(const Geometry& geometry) {
    return (geometry.shard_count() + 1) * kBlockSize;
  }

  // `memory` must be zeroed, and hold one row.
  Index(char* memory, const Geometry& geometry);

  // Without the lock, the answer is good only for prefetching.
  Home home(std::uint64_t hash) const {
    const Table table = table_of(hash & shard_mask_);
    const std::size_t first = table.scale(hash >> 32);
    const std::uint8_t tag = tag_of(hash);
    return {{table.bucket(first), table.bucket(table.partner(first, tag))},
            static_cast<std::uint32_t>(table.size),
            tag};
  }
  // Whether a home that was worked out without the lock is right.
  bool is_current(const Home& home, std::uint64_t hash) const {
    return home.table_size == table_of(hash & shard_mask_).size;
  }

  // An empty slot in the hash's home, moving others to make one. None if the table is too full.
  Slot vacancy(std::uint64_t hash, const Home& home) const {
    const std::uint32_t empty[] = {home.buckets[0]->match(0), home.buckets[1]->match(0)};
    if ((empty[0] | empty[1]) == 0) [[unlikely]]
      return displace(hash);
    const std::size_t emptier = count_slots(empty[1]) > count_slots(empty[0]) ? 1 : 0;
    return {home.buckets[emptier], static_cast<unsigned>(std::countr_zero(empty[emptier]))};
  }

  // Needs no lock.
  std::size_t blocks(std::size_t shard) const {
    return blocks_[shard].load(std::memory_order_relaxed);
  }
  // Empties the shard's table, and gives it a new size.
  void reset(std::size_t shard, std::size_t blocks);

  // Adds to `refs` the entries whose tag is `slice` modulo `slices`.
  void collect(std::size_t shard, std::vector<Ref>& refs, unsigned slice = 0,
               unsigned slices = 1) const;

 private:
  struct Table {
    std::size_t scale(std::uint64_t fraction) const { return fraction * size >> 32; }
    // Its own inverse, so an entry can move without its key being read.
    std::size_t partner(std::size_t number, std::uint8_t tag) const {
      const std::size_t sum = scale(tag * 0x9e3779b1U);
      return sum - number + (sum < number ? size : 0);
    }
    Bucket* bucket(std::size_t number) const {
      return first_block + number + number / kBlockBuckets * row_gap;
    }

    Bucket* first_block;
    std::size_t row_gap;
    std::size_t size;
  };

  static std::uint8_t tag_of(std::uint64_t hash) {
    return std::max<std::uint8_t>(static_cast<std::uint8_t>(hash >> 16), 1);
  }
  // std::popcount is a library call on baseline x86-64.
  static unsigned count_slots(std::uint32_t mask) {
    constexpr std::uint64_t kNibbleCounts = 0x4332322132212110;
    const auto nibble = [](std::uint32_t bits) { return kNibbleCounts >> (bits & 15) * 4 & 15; };
    return static_cast<unsigned>(nibble(mask) + nibble(mask >> 4) + nibble(mask >> 8));
  }
  Table table_of(std::size_t shard) const {
    return {memory_ + shard * kBlockBuckets, row_gap_, blocks(shard) * kBlockBuckets};
  }

  Slot displace(std::uint64_t hash) const;
  static Slot vacate(const Table& table, std::size_t number, int depth);

  Bucket* memory_;
  std::size_t shard_mask_;
  std::size_t row_gap_;  // The buckets between one block of a shard and its next.
  std::vector<std::atomic<std::uint32_t>> blocks_;
};

}  // namespace memlease
