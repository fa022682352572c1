#include "activity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

namespace memlease::cli {
namespace {

double sum_of(const Stats& stats, const FigureSource& source) {
  double sum = 0;
  for (const std::string_view name : source.stats) sum += stat_number(stats, name);
  return sum;
}

std::string kind_of(const Stats& stats) {
  if (stats.empty()) return "";
  if (!is_memleased(stats)) return "memcached";
  return find_stat(stats, "role") == "gutter" ? "gutter" : "memleased";
}

// Adds one server's `stats hotkeys` to those of the others.
void merge_hot_keys(const Stats& stats, std::vector<HotKey>& hot_keys) {
  for (std::size_t list = 0; list < kHotKeyLists.size(); ++list) {
    for (int rank = 1;; ++rank) {
      const std::string stem = fmt::format("{}_{}_", kHotKeyLists[list], rank);
      const std::optional<std::string_view> encoded = find_stat(stats, stem + "key");
      if (!encoded) break;
      const std::string key = percent_decode(*encoded);
      auto found = std::ranges::find(hot_keys, key, &HotKey::key);
      if (found == hot_keys.end()) found = hot_keys.insert(found, {.key = key});
      std::optional<double>& rate = found->per_second[list];
      rate = rate.value_or(0) + stat_number(stats, stem + "per_second");
    }
  }
}

}  // namespace

const std::vector<FigureSource>& figure_sources() {
  static const std::vector<FigureSource> kSources = {
      {"requests_per_second",
       &Figures::requests,
       {"cmd_get", "cmd_set", "cmd_touch", "delete_hits", "delete_misses", "incr_hits",
        "incr_misses", "decr_hits", "decr_misses"}},
      {"hits_per_second", &Figures::hits, {"get_hits"}},
      {"misses_per_second", &Figures::misses, {"get_misses"}},
      {"evictions_per_second", &Figures::evictions, {"evictions"}},
      {"lease_grants_per_second", &Figures::lease_grants, {"lease_grants"}},
      {"lease_waits_per_second", &Figures::lease_waits, {"lease_waits"}},
      {"lease_fills_refused_per_second", &Figures::lease_fills_refused, {"lease_fills_refused"}},
      {"packing_seconds_per_second", &Figures::packing_seconds, {"packing_seconds"}},
      {"bytes", &Figures::bytes, {"bytes"}},
      {"limit_bytes", &Figures::limit_bytes, {"limit_maxbytes"}},
      {"items", &Figures::items, {"curr_items"}},
      {"packed_items", &Figures::packed_items, {"packed_items"}},
      {"packed_bytes_saved", &Figures::packed_bytes_saved, {"packed_bytes_saved"}},
      {"connections", &Figures::connections, {"curr_connections"}},
      {"leases", &Figures::leases, {"curr_leases"}},
      {"lease_waiters", &Figures::lease_waiters, {"curr_lease_waiters"}},
  };
  return kSources;
}

ActivityMeter::ActivityMeter(Target& target)
    : target_(target), previous_(target.watched().size()) {}

ActivityMeter::Reading ActivityMeter::read(Connection& connection) {
  try {
    Reading reading{.stats = connection.stats(), .time = std::chrono::steady_clock::now()};
    if (is_memleased(reading.stats)) reading.hot_keys = connection.stats("hotkeys");
    return reading;
  } catch (const ServerError& error) {
    return {.error = error.what()};
  }
}

Figures ActivityMeter::figures_between(const Reading& before, const Reading& now) {
  const double seconds = std::chrono::duration<double>(now.time - before.time).count();
  Figures figures;
  for (const FigureSource& source : figure_sources()) {
    const double value = sum_of(now.stats, source);
    if (!source.is_rate()) {
      figures.*source.member = value;
    } else if (!before.stats.empty() && seconds > 0) {
      // A counter falls when the server restarts or its stats are reset.
      figures.*source.member = std::max(value - sum_of(before.stats, source), 0.0) / seconds;
    }
  }
  return figures;
}

Activity ActivityMeter::measure() {
  std::vector<std::future<Reading>> readings;
  for (const std::size_t server : target_.watched()) {
    readings.push_back(std::async(std::launch::async, read, std::ref(target_.connection(server))));
  }
  Activity activity;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    Reading reading = readings[i].get();
    const Figures figures = figures_between(previous_[i], reading);
    for (const FigureSource& source : figure_sources()) {
      activity.total.*source.member += figures.*source.member;
    }
    activity.servers.push_back(
        {.address = target_.connection(target_.watched()[i]).address().to_string(),
         .kind = kind_of(reading.stats),
         .error = reading.error,
         .figures = figures});
    activity.has_leases = activity.has_leases || is_memleased(reading.stats);
    merge_hot_keys(reading.hot_keys, activity.hot_keys);
    previous_[i] = std::move(reading);
  }
  return activity;
}

}  // namespace memlease::cli
