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
  stats["evictions"] = totals.evictions;
  stats["evicted_unfetched"] = totals.evicted_unfetched;
  stats["evicted_nonzero"] = totals.evicted_nonzero;
  stats["evicted_time"] = totals.last_eviction & UINT32_MAX;
  stats["reclaimed"] = totals.reclaimed;
  stats["expired_unfetched"] = totals.expired_unfetched;
  stats["compacted_bytes"] = totals.moved_bytes;
  stats["lease_grants"] = totals.leases.grants;
  stats["lease_voided"] = totals.leases.voided;
  stats["lease_timeouts"] = totals.leases.timeouts;
  stats["curr_leases"] = totals.leases.open;
  stats["curr_lease_waiters"] = totals.waiters;
}

}  // namespace

Cache::Cache(const CacheOptions& cache_options, Clock& cache_clock)
    : options(cache_options),
      clock(cache_clock),
      store({.memory_limit = options.memory_limit,
             .writers = options.threads + 1,
             .may_evict = options.may_evict,
             .leases = options.leases,
             .seed = options.seed}),
      watchers(clock),
      prefix_stats(options.prefix_delimiter),
      thread_stats(options.threads + 1),
      hot_keys(options.threads + 1) {
  store.set_eviction_listener(
      [this](const Item& item, Time now) { watchers.note_eviction(item, now); });
}

void Cache::flush_at(Time time, Time now) {
  warm_up.end("the cache was flushed");
  const std::lock_guard lock(flush_mutex_);
  // Only a flush that comes by itself must hold other threads up: this one has its reply to do so.
  if (time <= now || flush_at_.load() <= now) store.flush(now);
  flush_at_ = time <= now ? kNever : time;
}

void Cache::flush(Time now) {
  const std::lock_guard lock(flush_mutex_);
  if (now < flush_at_.load()) return;
  store.flush(now);
  flush_at_ = kNever;
}

Stats Cache::stats() {
  const Time now = clock.now();
  flush_if_due(now);
  // Larger lease tables are left to the background, so that this stays quick.
  if (store.lease_commons().bytes < std::size_t{1} << 20) store.expire_leases(now);

  Stats sum;
  sum.features |= stat_features;
  for (const ThreadStats& thread : thread_stats) sum.add(thread);
  add_process(sum);
  add_store(store.totals(), sum);
  sum["uptime"] = static_cast<std::uint64_t>(whole_seconds(now));
  sum["time"] = static_cast<std::uint64_t>(whole_seconds(clock.unix_now()));
  sum["time_since_server_cert_refresh"] =
      static_cast<std::uint64_t>(whole_seconds(now - std::min(now, certificate_loaded.load())));
  sum["oldest_segment_age"] = static_cast<std::uint64_t>(
      whole_seconds(now - std::min(now, store.table().segments.oldest_opened())));
  sum["threads"] = options.threads;
  sum["connection_structures"] = sum["curr_connections"];
  sum["cmd_get"] = sum["get_hits"] + sum["get_misses"];
  sum["cmd_touch"] = sum["touch_hits"] + sum["touch_misses"];
  sum["limit_maxbytes"] = store.memory_limit();
  sum["gutter"] = options.gutter_ttl ? 1 : 0;
  sum["warm_active"] = warm_up.active() ? 1 : 0;
  sum["log_watchers"] = watchers.count();
  sum["log_watcher_skipped"] = watchers.skipped();
  return sum;
}

Stats Cache::stats_since_reset() {
  const std::lock_guard lock(reset_mutex_);
  Stats since = stats();
  since.subtract_counters(at_reset_);
  return since;
}

void Cache::reset_stats() {
  prefix_stats.clear();
  const std::lock_guard lock(reset_mutex_);
  at_reset_ = stats();
}

Report Cache::hot_keys_report() const {
  HotKeys::Rates rates;
  for (const HotKeys& thread : hot_keys) thread.add_to(rates, clock.now());
  return HotKeys::report(rates);
}

}  // namespace memlease
