#include "store/geometry.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "store/item.hpp"

namespace memlease {
namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMinSegment = 8 * kKiB;
constexpr std::size_t kMaxSegment = 512 * kKiB;  // Cleaning one takes well under a millisecond.

unsigned floor_log2(std::size_t number) {
  return static_cast<unsigned>(std::bit_width(number)) - 1;
}

std::size_t machine_memory() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace

Geometry::Geometry(std::size_t memory_limit, std::size_t threads) {
  // Each thread keeps a segment open, which must stay a small share of the whole.
  const std::size_t segments = std::max<std::size_t>(512, 32 * threads);
  segment_bits = floor_log2(std::clamp(memory_limit / segments, kMinSegment, kMaxSegment));

  // A shard's index is rebuilt in one go, so a shard holds about as much as a segment.
  // A small cache has more, in case it is made larger.
  const std::size_t fewest = memory_limit >= kKiB * kKiB ? 64 : 4;
  const std::size_t few_shards = std::clamp<std::size_t>(memory_limit / (128 * kKiB), fewest, 256);
  shard_bits = floor_log2(std::clamp<std::size_t>(memory_limit / kMaxSegment, few_shards, 1 << 16));
  shard_mask = (std::size_t{1} << shard_bits) - 1;

  max_inline_value = std::clamp(segment_size() / 16, kKiB, Item::kMaxSize) - Item::kMaxOverhead;
  max_memory = std::clamp(std::min(machine_memory(), 256 * memory_limit), memory_limit, kMaxMemory);
}

std::size_t Geometry::max_threads(std::size_t memory_limit) {
  return std::max<std::size_t>(1, memory_limit / kMinSegment / 8);
}

}  // namespace memlease
