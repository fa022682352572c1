// The prefixes that were deleted, kept until a purge has removed what they cover.
//
// Every write has a sequence, counted by its shard. These hold:
// 1. No sequence in use is above the ceiling.
// 2. A delete raises the ceiling by one, records its prefix with that as its cutoff, and then makes
//    the cutoff the floor. It covers the keys with that prefix up to that sequence.
// 3. A write reads the floor before it looks at its key, and takes a sequence above it. If the
//    floor has moved by then, the write starts again. So a write that did not see a delete is
//    covered by it, and one that did is not.
// 4. A prefix is forgotten only after a purge that began later has visited every shard.
#pragma once

#include <array>
#include <atomic>
#include <string_view>

#include "base/lock.hpp"
#include "prefixes/prefix_set.hpp"

namespace memlease {

// Thread-safe. Only one thread may purge.
class PrefixDeletes {
 public:
  using Sequence = std::uint64_t;

  PrefixDeletes(std::size_t memory_limit, std::uint64_t seed);

  // Fails if too many prefixes await a purge.
  [[nodiscard]] bool add(std::string_view prefix);

  Sequence floor() const { return floor_; }
  // For a write that read `floor_seen`. Fails if it must start again.
  [[nodiscard]] bool claim(Sequence sequence, Sequence floor_seen) {
    if (sequence > ceiling_) [[unlikely]]
      raise_ceiling(sequence);
    return floor_ == floor_seen;
  }

  // For what a purge visits: whether the key was deleted after its write at `sequence`.
  bool covers(std::string_view key, Sequence sequence) const {
    return sequence <= newest_cutoff_ && search(key, sequence);
  }
  // For what a purge does not visit. Once it has forgotten prefixes, it errs towards yes.
  bool may_have_deleted(std::string_view key, Sequence floor_seen) const {
    return covers(key, floor_seen + 1) || floor_seen < forgotten_through_;
  }

  bool awaits_purge() const { return newest_cutoff_ != 0; }
  // Whether deletes will soon be refused, unless the purge hurries.
  bool crowded() const;
  void begin_purge();
  void end_purge();

 private:
  void raise_ceiling(Sequence sequence);
  bool search(std::string_view key, Sequence sequence) const;

  alignas(64) std::atomic<Sequence> floor_ = 0;
  std::atomic<Sequence> newest_cutoff_ = 0;  // 0 if no prefix is remembered.
  std::atomic<Sequence> forgotten_through_ = 0;
  alignas(64) std::atomic<Sequence> ceiling_ = 0;

  alignas(64) std::array<PrefixSet, 2> sets_;  // One takes deletes while the other is purged.
  alignas(64) mutable Mutex mutex_;
  std::size_t filling_ GUARDED_BY(mutex_) = 0;
  Sequence purging_through_ GUARDED_BY(mutex_) = 0;
};

}  // namespace memlease
