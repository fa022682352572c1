#pragma once

#include <cstdint>
#include <memory>

#include "base/counter.hpp"
#include "base/spin_lock.hpp"
#include "store/lease_table.hpp"
#include "store/miss_stamps.hpp"

namespace memlease {

// The keys whose hashes end alike. `lock` guards them, their index table and these members.
struct alignas(64) Shard {
  // Beside the shard's average item. A small one gives more hits for its memory, so it stays
  // longer.
  bool is_small(std::size_t footprint) const {
    return 8 * footprint * items.get() < 7 * bytes.get();
  }
  bool is_large(std::size_t footprint) const {
    return 2 * footprint * items.get() > 3 * bytes.get();
  }

  SpinLock lock;
  std::uint64_t sequence = 0;          // Of the latest write.
  std::uint64_t flushed_through = 0;   // Items up to this sequence are gone.
  Counter entries;                     // In the index.
  Counter items;                       // Those that are neither flushed nor deleted.
  Counter bytes;                       // Their footprint.
  std::unique_ptr<LeaseTable> leases;  // Made on first use.
  std::unique_ptr<MissStamps> stamps;  // Likewise.
};

static_assert(sizeof(Shard) == 64);

}  // namespace memlease
