#include "engine/stats.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memlease {

void Histogram::record(Duration duration) {
  const auto bucket = std::ranges::lower_bound(kBounds, duration.count()) - kBounds.begin();
  counts_[static_cast<std::size_t>(bucket)].add();
  sum_.add(static_cast<std::uint64_t>(duration.count()));
}

void Histogram::add_to(Totals& totals) const {
  for (std::size_t i = 0; i < counts_.size(); ++i) totals.counts[i] += counts_[i].get();
  totals.sum += Duration(sum_.get());
}

void Stats::add(const ThreadStats& thread) {
  for (std::size_t row = 0; row < values.size(); ++row) values[row] += thread.counters[row].get();
  thread.service_time.add_to(service_time);
  thread.lease_wait.add_to(lease_wait);
}

void Stats::subtract_counters(const Stats& earlier) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (kStats[row].kind == StatInfo::kCounter) values[row] -= earlier.values[row];
  }
  for (std::size_t i = 0; i < earlier.patterns.size(); ++i) {
    patterns[i].misses -= earlier.patterns[i].misses;
    patterns[i].dropped_fills -= earlier.patterns[i].dropped_fills;
  }
}

Report Stats::report() const {
  Report lines;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const StatInfo& info = kStats[row];
    if (!reports(info)) continue;
    lines.emplace_back(info.name,
                       info.kind == StatInfo::kCpuTime
                           ? fmt::format("{:.6f}", fractional_seconds(Duration(values[row])))
                           : std::to_string(values[row]));
    if (row == Stat("time").row) lines.emplace_back("version", kMemcachedVersion);
  }
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const std::string name = fmt::format("auto_lease_{}_", i + 1);
    lines.emplace_back(name + "pattern", patterns[i].name);
    lines.emplace_back(name + "misses", std::to_string(patterns[i].misses));
    lines.emplace_back(name + "dropped_fills", std::to_string(patterns[i].dropped_fills));
  }
  lines.emplace_back("role", (*this)["gutter"] != 0 ? "gutter" : "cache");
  lines.emplace_back("memlease_version", MEMLEASE_VERSION);
  return lines;
}

}  // namespace memlease
