// Packs cold items while memory is short, so that they need not be evicted. It reviews segments in
// the order that they were written, and moves what it packs to a segment of its own.
//
// 1. A value is copied under its lock, packed with no lock held, and stored only if the item still
//    has exactly those bytes. So no write is ever undone, whatever happened in between.
// 2. Packing keeps an item's sequence, and so its CAS, and whether a flush or a prefix covers it.
// 3. It never waits for anyone, and nobody waits for it: if it falls behind, writers evict.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "packing/trainer.hpp"
#include "packing/unpacker.hpp"
#include "store/key_handle.hpp"
#include "store/segment_review.hpp"

namespace memlease {

// It belongs to one thread.
class Packer {
 public:
  enum class Outcome {
    kBusy,       // Call again.
    kFruitless,  // It has passed over values that do not shrink.
    kIdle,
  };

  struct Options {
    std::size_t thread;  // The number of its writer, and of its reader.
    bool may_evict;
    // It keeps this much of the memory free, for a burst of writes to use until it has caught up.
    std::size_t reserve_percent = 5;
  };

  Packer(Store& store, Packing& packing, const Options& options);

  // Well under a millisecond, but for a large value, or a training of some 50 ms.
  Outcome step(Time now);
  // Lets go of the segment that it is part of the way through, which it will review again.
  void pause();
  // How many values it has tried to pack.
  std::uint64_t attempts() const { return attempts_; }

 private:
  struct Candidate {
    std::string_view key;
    std::uint64_t hash;
    std::size_t size = 0;  // Of its copy.
  };
  // Of one segment.
  struct Tally {
    std::size_t looked_at = 0;
    std::size_t saved = 0;
    std::size_t spared = 0;
  };

  Outcome begin_review(Time now);
  void end_review(Time now);
  bool is_short_of_memory(Time now);
  bool sample_first_values(Time now);
  void copy_batch(Time now);
  void copy(Candidate& candidate, Time now);
  bool spares(const Item& item, Time now);
  void pack_batch(Time now);
  void repack(const Candidate& candidate, Time now);
  template <typename Unchanged>
  bool replace(const Candidate& candidate, std::string_view bytes, bool packed, Time now,
               Unchanged unchanged);

  Store& store_;
  Packing& packing_;
  Dictionaries& dictionaries_;
  Writer& writer_;
  const std::size_t reserve_percent_;
  const std::size_t max_value_size_;
  Encoder encoder_;
  Unpacker unpacker_;
  Trainer trainer_;
  Charge charge_;

  std::size_t shards_sampled_ = 0;  // For the first dictionary.
  bool prepared_ = false;
  unsigned retiring_ = Dictionaries::kNone;  // Its items are being packed again.
  std::int64_t bytes_to_save_ = 0;
  std::uint64_t evictions_seen_ = 0;
  std::uint64_t attempts_ = 0;

  std::optional<SegmentReview> review_;
  Tally tally_;
  std::vector<Candidate> batch_;
  Buffer copies_;
  Buffer packed_;
  std::size_t reviews_to_skip_ = 0;
  std::size_t next_skip_ = 0;

  std::vector<std::uint32_t> spared_by_segment_;
  std::size_t spared_bytes_ = 0;
  std::deque<std::pair<Time, std::size_t>> spared_segments_;  // When to look at each again.
};

}  // namespace memlease
