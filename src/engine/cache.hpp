#pragma once

#include <deque>
#include <mutex>

#include "engine/cache_options.hpp"
#include "engine/hot_keys.hpp"
#include "engine/prefix_stats.hpp"
#include "engine/stats.hpp"
#include "engine/warm_up.hpp"
#include "engine/watchers.hpp"
#include "store/store.hpp"

namespace memlease {

// What the threads of one server share. Each thread works on it through an Executor: there is one
// for each of `options.threads`, and one more for background work.
class Cache {
 public:
  Cache(const CacheOptions& cache_options, Clock& cache_clock);

  std::size_t background_thread() const { return options.threads; }

  // Replaces any flush that is still to come.
  void flush_at(Time time, Time now);
  Time pending_flush() const { return flush_at_; }
  // No thread gets past this between a flush's time and its end.
  void flush_if_due(Time now) {
    if (now >= flush_at_.load()) [[unlikely]]
      flush(now);
  }

  // Since the start.
  Stats stats();
  // Since `stats reset`.
  Stats stats_since_reset();
  void reset_stats();
  Report hot_keys_report() const;

  const CacheOptions options;
  Clock& clock;
  Store store;
  Watchers watchers;
  PrefixStats prefix_stats;
  WarmUp warm_up;
  std::deque<ThreadStats> thread_stats;
  std::deque<HotKeys> hot_keys;
  // Set before the threads start.
  std::bitset<8> stat_features;
  std::atomic<Time> certificate_loaded{};

 private:
  void flush(Time now);

  std::atomic<Time> flush_at_ = kNever;
  std::mutex flush_mutex_;
  std::mutex reset_mutex_;
  Stats at_reset_;
};

}  // namespace memlease
