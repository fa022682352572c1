#include "daemon/metrics_page.hpp"

#include <fmt/core.h>

#include <vector>

#include "metrics/exposition.hpp"
#include "session/slab_class.hpp"

namespace memlease {
namespace {

void add_histogram(metrics::Exposition& page, std::string_view name, std::string_view help,
                   const Histogram::Totals& totals) {
  std::vector<double> bounds;
  bounds.reserve(Histogram::kBounds.size());
  for (const std::int64_t bound : Histogram::kBounds)
    bounds.push_back(fractional_seconds(Duration(bound)));
  page.histogram(name, help, bounds, totals.counts, fractional_seconds(totals.sum));
}

// A stat whose metric is "<command> <status>".
void add_command(metrics::Exposition& page, std::string_view name, const StatInfo& info,
                 std::uint64_t value, metrics::Labels labels = {}) {
  const std::size_t space = info.metric.find(' ');
  labels.push_back({"command", info.metric.substr(0, space)});
  labels.push_back({"status", info.metric.substr(space + 1)});
  page.counter(name, "Requests by command and outcome.", static_cast<double>(value), labels);
}

void add_stat(metrics::Exposition& page, const StatInfo& info, std::uint64_t value) {
  const auto number = static_cast<double>(value);
  if (info.metric.find(' ') != std::string_view::npos) {
    add_command(page, "memcached_commands_total", info, value);
  } else if (info.kind == StatInfo::kGauge) {
    page.gauge(info.metric, info.help, number);
  } else {
    page.counter(info.metric, info.help, info.kind == StatInfo::kCpuTime ? number / 1e6 : number);
  }
}

void add_slab_class(metrics::Exposition& page, const Stats& stats, std::size_t segment_size) {
  const metrics::Label slab{"slab", "1"};
  for (const auto& figures :
       {slab_class::item_figures(stats), slab_class::chunk_figures(stats, segment_size)}) {
    for (const slab_class::Figure& figure : figures) {
      if (figure.metric.empty()) continue;
      const std::string name = fmt::format("memcached_slab_{}", figure.metric);
      const std::string help = fmt::format("The slab class's stat {}.", figure.name);
      if (name.ends_with("_total")) {
        page.counter(name, help, static_cast<double>(figure.value), {slab});
      } else {
        page.gauge(name, help, static_cast<double>(figure.value), {slab});
      }
    }
  }
  for (const Stat stat : slab_class::kCommands) {
    add_command(page, "memcached_slab_commands_total", kStats[stat.row], stats[stat], {slab});
  }
  page.counter("memcached_slab_lru_hits_total", "Reads that found a value, by queue.",
               static_cast<double>(stats["get_hits"]), {slab, {"lru", "cold"}});
}

}  // namespace

std::string render_metrics(Stats stats, std::size_t segment_size) {
  // The exporter counts a cas under its own command alone.
  stats["cmd_set"] -=
      std::min(stats["cmd_set"], stats["cas_hits"] + stats["cas_misses"] + stats["cas_badval"]);

  metrics::Exposition page;
  page.gauge("memcached_up", "1 while the server answers.", 1);
  page.gauge("memcached_version", "The memcached release that the server matches.", 1,
             {{"version", kMemcachedVersion}});
  page.gauge("memlease_version", "The server's own version.", 1, {{"version", MEMLEASE_VERSION}});
  for (std::size_t row = 0; row < kStats.size(); ++row) {
    if (!kStats[row].metric.empty() && stats.reports(kStats[row]))
      add_stat(page, kStats[row], stats.values[row]);
  }
  add_slab_class(page, stats, segment_size);
  for (const Stats::Pattern& pattern : stats.patterns) {
    const metrics::Label label{"pattern", pattern.name};
    page.counter("memlease_auto_lease_misses_total", "Plain reads that missed, by pattern.",
                 static_cast<double>(pattern.misses), {label});
    page.counter("memlease_auto_lease_dropped_fills_total", "Fills that were not kept, by pattern.",
                 static_cast<double>(pattern.dropped_fills), {label});
  }
  add_histogram(page, "memlease_service_seconds",
                "Time to run what one read from a connection brought.", stats.service_time);
  add_histogram(page, "memlease_lease_wait_seconds", "Time that requests were held for a fill.",
                stats.lease_wait);
  return page.text();
}

}  // namespace memlease
