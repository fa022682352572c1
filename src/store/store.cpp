#include "store/store.hpp"

#include <algorithm>
#include <random>

namespace memlease {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

// Far enough below 2^62 that tokens never reach mcrouter's reserved range, 0x7aceb00c << 32.
std::uint64_t pick_first_token(std::uint64_t seed) {
  std::mt19937_64 random(hash_bytes("token", seed));
  return std::uniform_int_distribution<std::uint64_t>(1ULL << 32, 1ULL << 61)(random);
}

}  // namespace

Store::Store(const StoreOptions& options)
    : table_(options.memory_limit, options.writers, options.seed),
      allocator_(table_, options.writers, options.may_evict),
      resizer_(table_, allocator_),
      memory_limit_(options.memory_limit) {
  const std::size_t limit = options.memory_limit;
  const std::size_t lease_budget = std::max(limit / 32, std::min(limit / 8, 8 * kMiB));
  lease_commons_.rules = options.leases;
  lease_commons_.first_token = pick_first_token(options.seed);
  lease_commons_.shard_budget = lease_budget / shard_count();
  lease_commons_.max_waiters = std::max<std::size_t>(16384, limit / 16384);
  lease_commons_.max_shared_bytes = 2 * kMiB + limit / 256;
}

LeaseTable& Store::leases_of(Shard& shard) {
  if (!shard.leases) [[unlikely]] {
    const auto number = static_cast<std::size_t>(&shard - table_.shards.data());
    shard.leases = std::make_unique<LeaseTable>(lease_commons_, number);
  }
  return *shard.leases;
}

Room Store::make_room(Writer& writer, std::uint64_t hash, Time now) {
  if (writer.lacks_bytes == 0) {
    if (resizer_.grow_index(table_.geometry.shard_of(hash), writer, now)) return Room::kMade;
    note_pressure(now);
    if (!allocator_.may_evict()) return Room::kFull;
    evict_from_index(writer, hash);
    return Room::kMade;
  }
  // Resizing moves items through the writer, so it goes first: it could use up the room every time.
  const std::size_t lacking = writer.lacks_bytes;
  resizer_.fit(item_memory(), writer, now);
  writer.lacks_bytes = lacking;
  const Room room = allocator_.make_room(writer, now);
  if (room != Room::kMade || table_.segments.crowded_by_pins()) note_pressure(now);
  return room;
}

void Store::evict_from_index(Writer& writer, std::uint64_t hash) {
  Shard& shard = table_.shard_of(hash);
  const std::lock_guard lock(shard.lock);
  const Index::Slot slot(table_.index.home(hash).buckets[0], (hash >> 16) % Index::kBucketSlots);
  if (slot.tag() == 0) return;
  table_.remove(shard, slot);
  writer.evictions.add();
}

bool Store::maintain(Writer& writer, Time now) {
  if (allocator_.sweep_one(writer, now) || resizer_.fit(item_memory(), writer, now)) return true;
  if (resizer_.over(item_memory())) note_pressure(now);
  writer.seal(table_.segments);
  return false;
}

void Store::expire_leases(Time now) {
  for (Shard& shard : table_.shards) {
    const std::lock_guard lock(shard.lock);
    if (shard.leases) shard.leases->expire(now);
  }
}

void Store::void_prefix(Shard& shard, std::string_view prefix, Time now) {
  if (shard.leases) shard.leases->void_prefix(prefix, now);
  if (shard.stamps) shard.stamps->invalidate_all();
}

void Store::flush(Time now) {
  for (Shard& shard : table_.shards) {
    const std::lock_guard lock(shard.lock);
    shard.flushed_through = shard.sequence;
    shard.items.set(0);
    shard.bytes.set(0);
    void_prefix(shard, {}, now);
  }
  table_.segments.sweep_all_by(now);
}

void Store::delete_prefix(std::size_t shard_number, std::string_view prefix, Time now) {
  Shard& shard = table_.shards[shard_number];
  std::vector<Ref> refs;
  const std::lock_guard lock(shard.lock);
  table_.index.collect(shard_number, refs);
  table_.visit(refs, [&](const Item& item) {
    if (!item.key().starts_with(prefix)) return;
    table_.remove(shard, table_.slot_of(item, table_.index.home(table_.hash(item.key()))));
  });
  void_prefix(shard, prefix, now);
}

void Store::visit_slice(std::size_t shard_number, unsigned slice, unsigned slices, Time now,
                        const ItemVisitor& visit) {
  Shard& shard = table_.shards[shard_number];
  std::vector<Ref> refs;
  const std::lock_guard lock(shard.lock);
  table_.index.collect(shard_number, refs, slice, slices);
  table_.visit(refs, [&](const Item& item) {
    if (!ItemTable::gone(shard, item, now)) visit(item, table_.cas_of(item, shard_number));
  });
}

StoreTotals Store::totals() {
  StoreTotals sum{.index_bytes = resizer_.index_bytes(),
                  .segment_bytes = table_.segments.used_bytes(),
                  .waiters = lease_commons_.waiters};
  for (Shard& shard : table_.shards) {
    const std::lock_guard lock(shard.lock);
    sum.items += shard.items.get();
    sum.bytes += shard.bytes.get();
    if (!shard.leases) continue;
    const LeaseCounts& counts = shard.leases->counts();
    sum.leases.grants += counts.grants;
    sum.leases.voided += counts.voided;
    sum.leases.timeouts += counts.timeouts;
    sum.leases.open += counts.open;
  }
  for (const Writer& writer : allocator_.writers()) {
    sum.evictions += writer.evictions.get();
    sum.evicted_unfetched += writer.evicted_unfetched.get();
    sum.evicted_nonzero += writer.evicted_nonzero.get();
    sum.last_eviction = std::max(sum.last_eviction, writer.last_eviction.get());
    sum.reclaimed += writer.reclaimed.get();
    sum.expired_unfetched += writer.expired_unfetched.get();
    sum.moved_bytes += writer.moved_bytes.get();
  }
  return sum;
}

bool Store::set_memory_limit(std::size_t limit) {
  if (limit < 2 * lease_commons_.shard_budget * shard_count()) return false;
  if (!table_.memory.extend(limit)) return false;
  memory_limit_ = limit;
  return true;
}

bool Store::begin_upload(std::size_t size, std::uint64_t& ticket, Time now) {
  const std::size_t before = uploading_bytes_.fetch_add(size);
  if (before == 0 || before + size <= memory_limit_ / 8) return true;
  if (ticket == 0) ticket = ++upload_tickets_;
  if (ticket == upload_tickets_ && before <= memory_limit_ / 8) return true;
  uploading_bytes_ -= size;
  note_pressure(now);
  return false;
}

Duration Store::stall_allowance() const {
  constexpr Duration kLongest = std::chrono::milliseconds(500);
  constexpr Duration kShortest = std::chrono::milliseconds(25);
  const auto rounds = static_cast<std::int64_t>(waiting_upload_bytes_ / (memory_limit_ / 8));
  return std::max(kShortest, kLongest / (rounds + 1));
}

void Store::drain(Time now, const ItemVisitor& visit) {
  allocator_.seal_all();
  SegmentPool& pool = table_.segments;
  const std::size_t segment_size = table_.geometry.segment_size();
  const auto release_if_empty = [&](Segment& segment) {
    if (segment.free != segment_size || std::exchange(segment.used, 0) == 0) return;
    table_.memory.release(pool.start_of(segment), segment_size);
  };

  table_.memory.release(0, resizer_.index_bytes());
  std::vector<Segment*> emptied;
  for (Segment* segment : pool.queued()) {
    emptied = {segment};
    for (Ref ref = pool.start_of(*segment), end = ref + segment->used; ref < end;) {
      Item& item = table_.item_at(ref);
      ref += item.Record::size();
      if (item.is_chunk() || item.dead()) continue;
      const std::uint64_t hash = table_.hash(item.key());
      if (!ItemTable::gone(table_.shard_of(hash), item, now))
        visit(item, table_.cas_of(item, hash));
      for (const Extent& extent : item.value().extents) {
        emptied.push_back(&table_.segment_of(extent.data));
      }
      table_.destroy(item);
    }
    for (Segment* candidate : emptied) release_if_empty(*candidate);
  }
}

void Store::visit_hold_offs(Time now, const LeaseTable::HoldOffVisitor& visit) {
  for (const Shard& shard : table_.shards) {
    if (shard.leases) shard.leases->visit_hold_offs(now, visit);
  }
}

void Store::hold_off_all(Time until) {
  for (Shard& shard : table_.shards) leases_of(shard).hold_off_all(until);
}

std::uint64_t Store::highest_cas() const {
  const auto latest = std::ranges::max_element(table_.shards, {}, &Shard::sequence);
  return table_.cas_for(latest->sequence, shard_count() - 1);
}

void Store::succeed(std::uint64_t hash_seed, std::uint64_t highest_cas) {
  table_.seed = hash_seed;
  for (Shard& shard : table_.shards) shard.sequence = highest_cas >> table_.geometry.shard_bits;
}

}  // namespace memlease
