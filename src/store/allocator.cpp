#include "store/allocator.hpp"

#include <algorithm>

namespace memlease {

Allocator::Allocator(ItemTable& table, std::size_t writer_count, bool may_evict)
    : table_(table),
      pool_(table.segments),
      segment_size_(table.geometry.segment_size()),
      may_evict_(may_evict),
      writers_(writer_count) {
  if (!may_evict) pool_.track_every_byte();
}

Allocator::~Allocator() { seal_all(); }

void Allocator::seal_all(const Segment* only) {
  for (Writer& writer : writers_) writer.seal(pool_, only);
}

Room Allocator::make_room(Writer& writer, Time now) {
  writer.seal(pool_);
  if (awaiting_readers_since_.load() != kNever && !pool_.dead_bytes_are_pinned()) {
    awaiting_readers_since_ = kNever;
  }
  for (int round = 0; round < eviction::kMaxCompactions; ++round) {
    Segment* segment = claim_without_evicting(writer, now);
    if (segment == nullptr) break;
    if (segment_size_ - segment->used < segment->free) cleaner(writer, *segment, now).compact({});
    if (open_if_roomy(writer, *segment, writer.lack.bytes, now)) return Room::kMade;
    pool_.release(*segment, false);
  }
  if (!may_evict_ || !writer.may_evict) return Room::kFull;
  if (should_await_readers(writer, now)) return Room::kBlocked;

  for (unsigned round = 0; round < eviction::kMaxVisits; ++round) {
    const auto [segment, cool] = pool_.claim_oldest();
    if (segment == nullptr) break;
    cleaner(writer, *segment, now).compact(eviction::visit_after(round, cool));
    if (open_if_roomy(writer, *segment, at_least(writer, eviction::kLeastYield), now)) {
      return Room::kMade;
    }
    pool_.release(*segment, true);
  }
  return Room::kBlocked;
}

Segment* Allocator::claim_without_evicting(Writer& writer, Time now) {
  const auto claim_share = [&](std::size_t share) {
    return pool_.claim_roomy(at_least(writer, share));
  };
  if (pool_.has_unused()) {
    if (Segment* segment = claim_share(eviction::kNearlyEmpty)) return segment;
    if (Segment* segment = pool_.claim_unused()) return segment;
  }
  for (int sweeps = 0;; ++sweeps) {
    if (Segment* segment = claim_share(eviction::kWorthCompacting)) return segment;
    // With eviction off, a refusal is worse than a long search.
    Segment* due = sweeps < eviction::kMaxSweeps || !may_evict_ ? pool_.claim_due(now) : nullptr;
    if (due == nullptr) break;
    sweep(writer, *due, now);
  }
  if (credit_ > 0) {
    if (Segment* segment = claim_share(eviction::kCompactedOnCredit)) {
      credit_ -= static_cast<std::int64_t>(segment_size_ - segment->free);
      return segment;
    }
  }
  if (may_evict_) return nullptr;
  seal_all();
  return pool_.claim_any_with_room(writer.lack.bytes);
}

// Stalled readers of values that were replaced must not cost live items. They are soon cut off.
bool Allocator::should_await_readers(const Writer& writer, Time now) {
  constexpr Duration kPatience = std::chrono::seconds(1);
  if (writer.holes.empty() || !pool_.dead_bytes_are_pinned()) return false;
  lower_to(awaiting_readers_since_, now);
  return now - awaiting_readers_since_.load() < kPatience;
}

bool Allocator::open_if_roomy(Writer& writer, Segment& segment, std::size_t bytes, Time now) {
  const std::size_t room = segment_size_ - segment.used;
  if (room < bytes) return false;
  if (credit_ < eviction::kCreditPerByte * static_cast<std::int64_t>(pool_.used_bytes())) {
    credit_ += eviction::kCreditPerByte * static_cast<std::int64_t>(room);
  }
  writer.open(pool_, segment, table_.memory.data() + pool_.start_of(segment), segment_size_, now);
  return true;
}

void Allocator::sweep(Writer& writer, Segment& segment, Time now) {
  cleaner(writer, segment, now).sweep();
  pool_.release(segment, false);
}

bool Allocator::sweep_one(Writer& writer, Time now) {
  Segment* open = nullptr;
  if (Segment* due = pool_.claim_due(now, &open)) {
    sweep(writer, *due, now);
    return true;
  }
  if (open != nullptr) seal_all(open);
  return open != nullptr;
}

bool Allocator::retire_edge(SegmentPool::Edge edge, Writer& writer, Time now) {
  Segment* open = nullptr;
  Segment* segment = pool_.claim_edge(edge, &open);
  if (open != nullptr) {
    seal_all(open);
    segment = pool_.claim_edge(edge, &open);
  }
  if (segment == nullptr) return false;
  if (!cleaner(writer, *segment, now).evacuate([&] {
        return make_room(writer, now) == Room::kMade;
      })) {
    pool_.release(*segment, false);
    return false;
  }
  pool_.retire(edge);
  return true;
}

}  // namespace memlease
