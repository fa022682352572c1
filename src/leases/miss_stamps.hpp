#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace memlease {

// What one shard remembers, in fixed space, about keys that plain reads missed: whether each was
// invalidated since, and whether anyone fills it. When keys collide it errs towards "invalidated".
class MissStamps {
 public:
  using Stamp = std::uint64_t;

  Stamp note_miss(std::uint64_t hash) {
    Slot& slot = slot_for(hash);
    if (slot.hash != hash) slot = {hash, slot.any_invalidated, slot.any_invalidated, 0};
    return clock_;
  }
  void note_invalidation(std::uint64_t hash) {
    Slot& slot = slot_for(hash);
    slot.any_invalidated = ++clock_;
    if (slot.hash == hash) slot.invalidated = clock_;
  }
  void invalidate_all() { all_invalidated_ = ++clock_; }
  bool invalidated_since(std::uint64_t hash, Stamp miss) {
    const Slot& slot = slot_for(hash);
    return std::max(slot.hash == hash ? slot.invalidated : slot.any_invalidated, all_invalidated_) >
           miss;
  }

  // A key is barren once its misses have gone unfilled twice, or once for long.
  void note_unfilled(std::uint64_t hash, bool for_long) {
    Slot& slot = slot_for(hash);
    if (slot.hash == hash)
      slot.unfilled = std::min(slot.unfilled + (for_long ? kBarren : 1), kBarren);
  }
  void note_filled(std::uint64_t hash) {
    Slot& slot = slot_for(hash);
    if (slot.hash == hash) slot.unfilled = 0;
  }
  bool barren(std::uint64_t hash) {
    const Slot& slot = slot_for(hash);
    return slot.hash == hash && slot.unfilled == kBarren;
  }

 private:
  static constexpr unsigned kBarren = 2;

  struct Slot {
    std::uint64_t hash;  // The key that last missed here.
    Stamp invalidated;
    Stamp any_invalidated;  // Of all keys that share the slot.
    unsigned unfilled;
  };

  Slot& slot_for(std::uint64_t hash) { return slots_[(hash >> 32) % slots_.size()]; }

  std::array<Slot, 64> slots_{};
  Stamp clock_ = 0;
  Stamp all_invalidated_ = 0;
};

}  // namespace memlease
