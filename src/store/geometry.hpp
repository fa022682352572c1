#pragma once

#include <cstddef>
#include <cstdint>

namespace memlease {

// A place in the store's memory, as an offset from its start.
using Ref = std::uint64_t;

// The sizes that follow from the memory limit. They are fixed at start.
struct Geometry {
  static constexpr std::size_t kMaxMemory = std::size_t{1} << 40;  // An index slot holds 40 bits.

  Geometry(std::size_t memory_limit, std::size_t threads);

  // The most threads that a cache of this size has segments for.
  static std::size_t max_threads(std::size_t memory_limit);

  std::size_t shard_count() const { return shard_mask + 1; }
  std::size_t shard_of(std::uint64_t hash) const { return hash & shard_mask; }
  std::size_t segment_size() const { return std::size_t{1} << segment_bits; }
  std::size_t segment_32nds(std::size_t count) const { return segment_size() / 32 * count; }
  std::size_t max_chunk_size() const { return segment_size() / 4; }
  std::size_t min_hole_size() const { return max_inline_value / 4; }

  unsigned shard_bits;
  std::size_t shard_mask;
  unsigned segment_bits;
  std::size_t max_inline_value;  // A larger value is kept in chunks.
  std::size_t max_memory;        // How far the limit may be raised later.
};

}  // namespace memlease
