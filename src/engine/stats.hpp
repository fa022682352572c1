#pragma once

#include <array>
#include <bitset>

#include "base/clock.hpp"
#include "base/counter.hpp"
#include "command/result.hpp"
#include "engine/stat_table.hpp"

namespace memlease {

// One thread's record of durations.
class Histogram {
 public:
  // In microseconds.
  static constexpr std::array<std::int64_t, 13> kBounds{
      5, 10, 25, 100, 250, 1'000, 2'500, 10'000, 25'000, 100'000, 250'000, 1'000'000, 10'000'000};

  struct Totals {
    std::array<std::uint64_t, kBounds.size() + 1> counts{};
    Duration sum{};
  };

  void record(Duration duration);
  void add_to(Totals& totals) const;

 private:
  std::array<Counter, kBounds.size() + 1> counts_;
  Counter sum_;
};

// One thread's share of the stats. Gauges add up across threads, as counters do.
struct alignas(64) ThreadStats {
  Counter& operator[](Stat stat) { return counters[stat.row]; }

  std::array<Counter, kStats.size()> counters;
  Histogram service_time;
  Histogram lease_wait;
};

// The whole server's stats at one moment.
struct Stats {
  // One pattern of --auto-lease.
  struct Pattern {
    std::string name;
    std::uint64_t misses;
    std::uint64_t dropped_fills;
  };

  std::uint64_t& operator[](Stat stat) { return values[stat.row]; }
  std::uint64_t operator[](Stat stat) const { return values[stat.row]; }
  bool reports(const StatInfo& info) const { return features[info.feature]; }

  void add(const ThreadStats& thread);
  // Makes the counters count from `earlier`.
  void subtract_counters(const Stats& earlier);
  // The reply to `stats`.
  Report report() const;

  std::array<std::uint64_t, kStats.size()> values{};
  std::bitset<8> features = 1U << StatInfo::kAlways;
  std::vector<Pattern> patterns;
  Histogram::Totals service_time;
  Histogram::Totals lease_wait;
};

}  // namespace memlease
