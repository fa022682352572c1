#include "store/cleaner.hpp"

#include <algorithm>
#include <array>

namespace memlease {
namespace {

constexpr std::size_t kSamplesPerSegment = 256;
// A segment is swept again once this many samples, a 16th of it, have expired.
constexpr std::size_t kSamplesWorthASweep = kSamplesPerSegment / 16;

}  // namespace

Cleaner::Cleaner(ItemTable& table, Writer& writer, const EvictionListener& listener,
                 Segment& segment, Time now)
    : table_(table),
      writer_(writer),
      listener_(listener),
      segment_(segment),
      now_(now),
      start_(table.segments.start_of(segment)) {}

// Gathers the next live records, and starts fetching what handling them will touch.
std::size_t Cleaner::find_next(Ref& ref, bool moves, std::span<Found> found) {
  constexpr std::size_t kReadAhead = 4096;
  // A sweep needs only headers. After any other walk, all of the memory is written again.
  const std::size_t largest_read_through = moves ? kReadAhead : 512;
  const Ref end = start_ + segment_.used;
  std::size_t count = 0;
  while (ref < end && count < found.size()) {
    Record& record = table_.item_at(ref);
    const std::size_t size = record.size();
    for (std::size_t line = 0; line < size && size < largest_read_through; line += kCacheLine) {
      prefetch_for_write(record.bytes() + kReadAhead + line);
    }
    ref += size;
    if (record.dead() || (record.is_chunk() && !moves)) continue;
    const std::uint64_t hash = record.is_chunk() ? static_cast<Chunk&>(record).hash
                                                 : table_.hash(static_cast<Item&>(record).key());
    prefetch_for_write(&table_.shard_of(hash));
    if (moves) table_.index.home(hash).prefetch();
    found[count++] = {&record, hash};
  }
  return count;
}

template <typename Keep, typename Retry>
bool Cleaner::walk(bool moves, const Keep& keep, const Retry& retry) {
  segment_.sweep_at = kNever;
  std::array<Found, 32> found;
  Ref ref = start_;
  while (const std::size_t count = find_next(ref, moves, found)) {
    for (const Found& next : std::span(found).first(count)) {
      Shard& shard = table_.shard_of(next.hash);
      const auto handle = [&] {
        const Locked lock(shard.lock);
        return !survives(shard, next) || keep(*next.record, next.hash);
      };
      while (!handle()) {
        if (retry()) continue;
        table_.segments.sweep_by(segment_, now_);
        return false;
      }
    }
  }
  plan_next_sweep();
  return true;
}

bool Cleaner::survives(Shard& shard, const Found& found) {
  if (found.record->dead()) return false;
  const bool is_chunk = found.record->is_chunk();
  Item& item = is_chunk ? *static_cast<Chunk*>(found.record)->blob->owner
                        : static_cast<Item&>(*found.record);

  if (table_.gone(shard, item, now_)) {
    writer_.note_reclaimed(item.fetched());
  } else if (!eviction::is_victim(item, visit_)) {
    if (!is_chunk) note_survivor(shard, item);
    return true;
  } else if (item.kind() != ItemKind::kDeleted) {
    writer_.evictions.add();
    writer_.evicted_unfetched.add(item.fetched() ? 0 : 1);
    writer_.evicted_nonzero.add(item.expires() == kNever ? 0 : 1);
    writer_.last_eviction.set(
        static_cast<std::uint64_t>(whole_seconds(now_) << 32 | item.seconds_idle(now_)));
    if (listener_) listener_(item, now_);
  }
  table_.note_holes(item, writer_.holes);
  table_.remove(shard, table_.slot_of(item, table_.index.home(found.hash)));
  return false;
}

void Cleaner::note_survivor(const Shard& shard, Item& item) {
  item.age_access(now_);
  if (eviction::note_survivor(item, shard, visit_)) table_.count_hot(item, false);

  const Time expires = item.expires();
  if (expires == kNever) return;
  earliest_expiry_ = std::min(earliest_expiry_, expires);
  const std::size_t sample_bytes = table_.geometry.segment_size() / kSamplesPerSegment;
  unsampled_bytes_ += std::min(item.footprint(), sample_bytes * kSamplesWorthASweep);
  for (; unsampled_bytes_ >= sample_bytes; unsampled_bytes_ -= sample_bytes) {
    expiries_.push_back(expires);
  }
}

void Cleaner::plan_next_sweep() {
  Time next = now_ + Item::kAgeingInterval;
  if (earliest_expiry_ != kNever) {
    // A sweep for a few items waits the longer the more it costs, so an idle cache stays idle.
    constexpr Duration kPausePerMegabyte = std::chrono::milliseconds(500);
    const auto megabytes = static_cast<std::int64_t>(table_.segments.used_bytes() >> 20);
    next = std::min(next, std::max(earliest_expiry_, now_ + kPausePerMegabyte * megabytes));
  }
  if (expiries_.size() >= kSamplesWorthASweep) {
    const auto enough = expiries_.begin() + kSamplesWorthASweep - 1;
    std::ranges::nth_element(expiries_, enough);
    next = std::min(next, *enough);
  }
  table_.segments.sweep_by(segment_, next);
}

void Cleaner::sweep() {
  walk(false, [](Record&, std::uint64_t) { return true; }, [] { return false; });
}

void Cleaner::compact(eviction::Visit visit) {
  visit_ = visit;
  char* const start = table_.memory.data() + start_;
  char* packed_end = start;  // Survivors lie packed up to here,
  char* walked_end = start;  // and came from up to here. Records beyond are untouched.
  bool pinned = false;

  const auto slide = [&](Record& record, std::uint64_t hash) {
    const std::size_t size = record.size();
    char* const place = record.bytes();
    if (place != packed_end) {
      // No reader can pin this record while we hold its lock, nor one that is dead or has moved.
      pinned = pinned || segment_.pins != 0;
      if (pinned) return true;
      table_.relocate(record, packed_end, hash);
      writer_.moved_bytes.add(size);
    }
    packed_end += size;
    walked_end = place + size;
    return true;
  };
  walk(true, slide, [] { return false; });

  if (!pinned && segment_.pins == 0) {
    segment_.used = static_cast<std::uint32_t>(packed_end - start);
  } else if (packed_end != walked_end) {
    Chunk::create_filler(packed_end, static_cast<std::size_t>(walked_end - packed_end));
  }
}

bool Cleaner::evacuate(const std::function<bool()>& make_room) {
  const auto move_out = [&](Record& record, std::uint64_t hash) {
    const Writer::Space space = writer_.take(record.size());
    if (!space) return false;
    const bool hot = record.is_chunk() ? static_cast<Chunk&>(record).blob->counted_hot
                                       : static_cast<Item&>(record).heat() != 0;
    const Record& moved = table_.relocate(record, space.at, hash);
    if (hot) table_.count_hot(moved, true);
    table_.destroy_record(record, hot);
    table_.segments.sweep_by(*space.segment, now_);  // That sweep learns when the item expires.
    writer_.moved_bytes.add(space.size);
    return true;
  };
  return walk(true, move_out, make_room) && segment_.pins == 0;
}

}  // namespace memlease
