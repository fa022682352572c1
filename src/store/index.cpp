#include "store/index.hpp"

#include <array>
#include <cstring>

namespace memlease {

Index::Index(char* memory, const Geometry& geometry)
    : memory_(reinterpret_cast<Bucket*>(memory)),
      shard_mask_(geometry.shard_count() - 1),
      row_gap_(row_size(geometry) / sizeof(Bucket) - kBlockBuckets),
      blocks_(geometry.shard_count()) {
  for (auto& blocks : blocks_) blocks = 1;
}

void Index::reset(std::size_t shard, std::size_t blocks) {
  blocks_[shard] = static_cast<std::uint32_t>(blocks);
  const Table table = table_of(shard);
  for (std::size_t number = 0; number < table.size; number += kBlockBuckets) {
    std::memset(table.bucket(number), 0, kBlockSize);
  }
}

void Index::collect(std::size_t shard, std::vector<Ref>& refs, unsigned slice,
                    unsigned slices) const {
  const Table table = table_of(shard);
  for (std::size_t number = 0; number < table.size; ++number) {
    prefetch_for_read(table.bucket(number + kBlockBuckets));
    Bucket* bucket = table.bucket(number);
    for (unsigned position = 0; position < kBucketSlots; ++position) {
      const Slot slot(bucket, position);
      if (slot.tag() != 0 && (slices == 1 || slot.tag() % slices == slice)) {
        refs.push_back(slot.ref());
      }
    }
  }
}

Index::Slot Index::displace(std::uint64_t hash) const {
  constexpr int kMaxMoves = 3;
  const Table table = table_of(hash & shard_mask_);
  const std::size_t first = table.scale(hash >> 32);
  for (int depth = 1; depth <= kMaxMoves; ++depth) {
    for (const std::size_t number : {first, table.partner(first, tag_of(hash))}) {
      if (const Slot slot = vacate(table, number, depth)) return slot;
    }
  }
  return {};
}

// Frees a slot of a bucket with at most `depth` moves.
Index::Slot Index::vacate(const Table& table, std::size_t number, int depth) {
  Bucket* bucket = table.bucket(number);
  if (const std::uint32_t empty = bucket->match(0)) {
    return {bucket, static_cast<unsigned>(std::countr_zero(empty))};
  }
  if (depth == 0) return {};

  std::array<std::size_t, kBucketSlots> partners{};
  for (unsigned position = 0; position < kBucketSlots; ++position) {
    partners[position] = table.partner(number, bucket->tags[position]);
    prefetch_for_read(table.bucket(partners[position]));
  }
  for (unsigned position = 0; position < kBucketSlots; ++position) {
    const Slot from(bucket, position);
    const Slot to = vacate(table, partners[position], depth - 1);
    if (!to) continue;
    // A chain that came back through this bucket may have replaced the entry.
    if (table.partner(number, from.tag()) != partners[position]) continue;
    from.move_to(to);
    return from;
  }
  return {};
}

}  // namespace memlease
