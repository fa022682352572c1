#include "engine/maintenance.hpp"

namespace memlease {
namespace {

constexpr Duration kRest = std::chrono::milliseconds(250);
constexpr Duration kBreath = std::chrono::microseconds(300);  // For a worker on the same core.
constexpr Duration kBetweenLeasePasses = std::chrono::seconds(1);
// A purge rests this many times as long as it works, unless prefix deletes are about to wait for
// it.
constexpr int kPurgeRest = 15;
// In items or leases, counting an empty shard as one.
constexpr std::size_t kWorkPerStep = 4096;

}  // namespace

bool Maintenance::settle_leases() {
  for (std::size_t work = 0; work < kWorkPerStep; ++next_to_settle_) {
    if (next_to_settle_ == cache_.store.shard_count()) {
      next_to_settle_ = 0;
      settle_at_ = executor_.now() + kBetweenLeasePasses;
      return false;
    }
    work += 1 + cache_.leases.settle(next_to_settle_, executor_.now());
  }
  return true;
}

bool Maintenance::purge() {
  if (!next_to_purge_) {
    if (!cache_.prefixes.awaits_purge()) return false;
    cache_.prefixes.begin_purge();
    next_to_purge_ = 0;
  }
  std::size_t& shard = *next_to_purge_;
  for (std::size_t work = 0; work < kWorkPerStep && shard < cache_.store.shard_count(); ++shard) {
    work += 1 + cache_.store.purge(shard, executor_.writer(), executor_.now()) +
            cache_.leases.settle(shard, executor_.now());
  }
  if (shard < cache_.store.shard_count()) return true;
  cache_.prefixes.end_purge();
  next_to_purge_.reset();
  return false;
}

Duration Maintenance::step() {
  executor_.begin();
  const Time start = executor_.now();
  if (start >= purge_at_ && cache_.prefixes.awaits_purge()) {
    const bool goes_on = purge();
    const Time end = cache_.clock.now();
    // With eviction off, writes may be waiting for the memory.
    const bool hurries = cache_.prefixes.crowded() || cache_.store.under_pressure(start);
    purge_at_ = hurries ? end : end + (end - start) * kPurgeRest + (goes_on ? Duration() : kRest);
  }
  // With no packer, these can only have come with a saved cache.
  if (!cache_.options.compress) cache_.packing.dictionaries.free_unused();
  bool busy = cache_.store.maintain(executor_.writer(), start);
  if (start >= settle_at_) busy = settle_leases() || busy;
  if (busy) return kBreath;
  if (!cache_.prefixes.awaits_purge()) return kRest;
  return std::clamp(purge_at_ - cache_.clock.now(), kBreath, kRest);
}

void Maintenance::catch_up() {
  executor_.begin();
  // A pass that is under way may have begun before the latest delete.
  for (int pass = 0; pass < 2; ++pass) {
    while (purge()) {
    }
  }
  while (cache_.store.maintain(executor_.writer(), executor_.now())) {
  }
  next_to_settle_ = 0;
  while (settle_leases()) {
  }
}

}  // namespace memlease
