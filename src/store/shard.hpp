#pragma once

#include <cstdint>

#include "base/counter.hpp"
#include "base/lock.hpp"

namespace memlease {

// The keys whose hashes end alike. `lock` guards them and their index table. The counters change
// under it, and may be read without it.
struct alignas(64) Shard {
  SpinLock lock;
  std::uint64_t sequence GUARDED_BY(lock) = 0;         // Of the latest write.
  std::uint64_t flushed_through GUARDED_BY(lock) = 0;  // Items up to this sequence are gone.
  Counter entries;                                     // In the index.
  Counter items;                                       // Those neither flushed nor marked deleted.
  Counter bytes;                                       // Their footprint.
  Counter packed_items;                                // Those of them that are packed,
  Counter saved_bytes;                                 // and what that saves.
};

static_assert(sizeof(Shard) == 64);

}  // namespace memlease
