#include "daemon/metrics_page.hpp"

#include <vector>

#include "metrics/exposition.hpp"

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

void add_stat(metrics::Exposition& page, const StatInfo& info, std::uint64_t value) {
  const auto number = static_cast<double>(value);
  if (const std::size_t space = info.metric.find(' '); space != std::string_view::npos) {
    page.counter(
        "memcached_commands_total", "Requests by command and outcome.", number,
        {{"command", info.metric.substr(0, space)}, {"status", info.metric.substr(space + 1)}});
  } else if (info.kind == StatInfo::kGauge) {
    page.gauge(info.metric, info.help, number);
  } else {
    page.counter(info.metric, info.help, info.kind == StatInfo::kCpuTime ? number / 1e6 : number);
  }
}

}  // namespace

std::string render_metrics(Stats stats) {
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
  add_histogram(page, "memlease_service_seconds",
                "Time to run what one read from a connection brought.", stats.service_time);
  add_histogram(page, "memlease_lease_wait_seconds", "Time that requests were held for a fill.",
                stats.lease_wait);
  return page.text();
}

}  // namespace memlease
