#pragma once

#include <deque>

#include "engine/cache_options.hpp"
#include "engine/hot_keys.hpp"
#include "engine/prefix_stats.hpp"
#include "engine/stats.hpp"
#include "engine/watchers.hpp"
#include "leases/auto_patterns.hpp"
#include "leases/leases.hpp"
#include "packing/packing.hpp"
#include "store/store.hpp"
#include "tiers/tiers.hpp"
#include "tiers/warm_peer.hpp"

namespace memlease {

// What the threads of one server share. Each thread works on it through an Executor: there is one
// for each of `options.threads`, and one more for background work.
class Cache {
 public:
  Cache(const CacheOptions& cache_options, Clock& cache_clock);

  std::size_t background_thread() const { return options.threads; }
  // It has a writer, and no Executor.
  std::size_t packer_thread() const { return options.threads + 1; }

  // Replaces any flush that is still to come.
  void flush_at(Time time, Time now);
  Time pending_flush() const { return flush_at_; }
  // No thread gets past this between a flush's time and its end.
  void flush_if_due(Time now) {
    if (now >= flush_at_.load()) [[unlikely]]
      flush(now);
  }

  // Takes effect at once. Fails if too many prefixes await their purge; try again soon.
  [[nodiscard]] bool delete_prefix(std::string_view prefix);
  bool set_memory_limit(std::size_t limit);

  // Since the start.
  Stats stats();
  // Since `stats reset`.
  Stats stats_since_reset();
  void reset_stats();
  Report hot_keys_report() const;

  const CacheOptions options;
  Clock& clock;
  PrefixDeletes prefixes;
  Store store;
  Packing packing;
  Leases leases;
  AutoPatterns auto_patterns;
  WarmPeer warm_peer;
  Tiers tiers;
  Watchers watchers;
  PrefixStats prefix_stats;
  Budget size_counts{2};  // Of `stats sizes`, under way.
  std::deque<ThreadStats> thread_stats;
  std::deque<HotKeys> hot_keys;
  // Set before the threads start.
  std::bitset<8> stat_features;
  std::atomic<Time> certificate_loaded{};

 private:
  void flush(Time now);
  void empty(Time now) REQUIRES(flush_mutex_);

  std::atomic<Time> flush_at_ = kNever;
  Mutex flush_mutex_;
  Mutex reset_mutex_;
  Stats at_reset_ GUARDED_BY(reset_mutex_);
};

}  // namespace memlease
