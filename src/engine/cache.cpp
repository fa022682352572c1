#include "engine/cache.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <climits>

namespace memlease {
namespace {

std::uint64_t microseconds(const timeval& time) {
  return static_cast<std::uint64_t>(time.tv_sec * 1'000'000 + time.tv_usec);
}

void add_process(Stats& stats) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  stats["pid"] = static_cast<std::uint64_t>(getpid());
  stats["pointer_size"] = sizeof(void*) * CHAR_BIT;
  stats["rusage_user"] = microseconds(usage.ru_utime);
  stats["rusage_system"] = microseconds(usage.ru_stime);
}

void add_store(const StoreTotals& totals, Stats& stats) {
  stats["total_malloced"] = totals.segment_bytes;
  stats["hash_bytes"] = totals.index_bytes;
  stats["bytes"] = totals.bytes;
  stats["curr_items"] = totals.items;
  stats["packed_items"] = totals.packed_items;
  stats["packed_bytes_saved"] = totals.saved_bytes;
  stats["evictions"] = totals.evictions;
  stats["evicted_unfetched"] = totals.evicted_unfetched;
  stats["evicted_nonzero"] = totals.evicted_nonzero;
  stats["evicted_time"] = totals.last_eviction & UINT32_MAX;
  stats["reclaimed"] = totals.reclaimed;
  stats["expired_unfetched"] = totals.expired_unfetched;
  stats["compacted_bytes"] = totals.moved_bytes;
}

void add_leases(Cache& cache, Time now, Stats& stats) {
  // More than a few are left to the background, so that this stays quick.
  constexpr std::size_t kFew = 4096;
  LeaseCounts counts = cache.leases.counts();
  const Budget& hold_offs = cache.leases.commons().hold_offs;
  if (const std::size_t known = counts.open + hold_offs.used(); known != 0 && known < kFew) {
    for (std::size_t shard = 0; shard < cache.store.shard_count(); ++shard) {
      cache.leases.settle(shard, now);
    }
    counts = cache.leases.counts();
  }
  stats["lease_grants"] = counts.grants;
  stats["lease_voided"] = counts.voided;
  stats["lease_timeouts"] = counts.timeouts;
  stats["curr_leases"] = counts.open;
  stats["curr_lease_waiters"] = counts.waiters;
  stats["curr_hold_offs"] = hold_offs.used();
  for (const AutoPatterns::Pattern& pattern : cache.auto_patterns.patterns()) {
    stats.patterns.push_back({pattern.name(), pattern.misses, pattern.dropped_fills});
  }
}

void add_warm_peer(const WarmPeer& peer, Stats& stats) {
  stats["warm_active"] = peer.active() ? 1 : 0;
  stats["warm_hits"] = peer.counts.hits.get();
  stats["warm_misses"] = peer.counts.misses.get();
  stats["warm_overtaken"] = peer.counts.overtaken.get();
  stats["warm_errors"] = peer.counts.errors.get();
  stats["warm_deletes"] = peer.counts.deletes.get();
}

}  // namespace

Cache::Cache(const CacheOptions& cache_options, Clock& cache_clock)
    : options(cache_options),
      clock(cache_clock),
      prefixes(options.memory_limit, options.seed),
      store({.memory_limit = options.memory_limit,
             .writers = options.threads + 2,
             .may_evict = options.may_evict,
             .seed = options.seed},
            prefixes),
      packing(store, options.threads + 2),
      leases({options.leases, options.memory_limit, store.shard_count(), options.seed}, prefixes,
             store.heap()),
      auto_patterns(options.auto_lease_patterns, options.auto_lease_exceptions),
      warm_peer(store.heap()),
      tiers(store.heap()),
      watchers(clock),
      prefix_stats(options.prefix_delimiter),
      thread_stats(options.threads + 1),
      hot_keys(options.threads + 1) {
  store.set_eviction_listener(
      [this](const Item& item, Time now) { watchers.note_eviction(item, now); });
}

void Cache::flush_at(Time time, Time now) {
  tiers.forget_prefix({});
  const Locked lock(flush_mutex_);
  // Only a flush that comes by itself must hold other threads up: this one has its reply to do so.
  if (time <= now || flush_at_.load() <= now) empty(now);
  flush_at_ = time <= now ? kNever : time;
}

void Cache::flush(Time now) {
  const Locked lock(flush_mutex_);
  if (now < flush_at_.load()) return;
  empty(now);
  flush_at_ = kNever;
}

// The items go last, so that a fill or a fetch that slips in between is flushed.
void Cache::empty(Time now) {
  tiers.forget_prefix({});
  leases.void_all(now);
  packing.dictionaries.doom_all();
  store.flush(now);
  packing.dictionaries.doom_all();
}

bool Cache::delete_prefix(std::string_view prefix) {
  tiers.forget_prefix(prefix);
  return prefixes.add(prefix);
}

bool Cache::set_memory_limit(std::size_t limit) {
  if (!store.set_memory_limit(limit)) return false;
  leases.set_memory_limit(limit);
  return true;
}

Stats Cache::stats() {
  const Time now = clock.now();
  flush_if_due(now);

  Stats sum;
  sum.features |= stat_features;
  for (const ThreadStats& thread : thread_stats) sum.add(thread);
  add_process(sum);
  const StoreTotals totals = store.totals();
  add_store(totals, sum);
  add_leases(*this, now, sum);
  add_warm_peer(warm_peer, sum);
  sum["uptime"] = static_cast<std::uint64_t>(whole_seconds(now));
  sum["time"] = static_cast<std::uint64_t>(whole_seconds(clock.unix_now()));
  sum["time_since_server_cert_refresh"] =
      static_cast<std::uint64_t>(whole_seconds(now - std::min(now, certificate_loaded.load())));
  sum["oldest_segment_age"] =
      static_cast<std::uint64_t>(whole_seconds(now - std::min(now, totals.oldest_opened)));
  sum["packing_seconds"] = packing.cpu_microseconds.get();
  sum["dictionaries"] = packing.dictionaries.count();
  sum["dictionary_changes"] = packing.dictionaries.adoptions();
  sum["threads"] = options.threads;
  sum["connection_structures"] = sum["curr_connections"];
  sum["cmd_get"] = sum["get_hits"] + sum["get_misses"];
  sum["cmd_touch"] = sum["touch_hits"] + sum["touch_misses"];
  sum["limit_maxbytes"] = store.memory_limit();
  sum["gutter"] = options.gutter_ttl ? 1 : 0;
  sum["log_watchers"] = watchers.count();
  sum["log_watcher_skipped"] = watchers.skipped();
  return sum;
}

Stats Cache::stats_since_reset() {
  const Locked lock(reset_mutex_);
  Stats since = stats();
  since.subtract_counters(at_reset_);
  return since;
}

void Cache::reset_stats() {
  prefix_stats.clear();
  const Locked lock(reset_mutex_);
  at_reset_ = stats();
}

Report Cache::hot_keys_report() const {
  HotKeys::Rates rates;
  for (const HotKeys& thread : hot_keys) thread.add_to(rates, clock.now());
  return HotKeys::report(rates);
}

}  // namespace memlease
