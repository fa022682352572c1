#include "session/reports.hpp"

#include "base/log.hpp"
#include "session/slab_class.hpp"

namespace memlease {
namespace {

Report settings(const Cache& cache, const Host& host) {
  Report report{{"maxbytes", std::to_string(cache.store.memory_limit())},
                {"verbosity", std::to_string(log::verbosity())},
                {"detail_enabled", cache.prefix_stats.enabled() ? "yes" : "no"}};
  report.insert(report.end(), host.settings.begin(), host.settings.end());
  return report;
}

Report with_prefix(const std::string& prefix, const std::vector<slab_class::Figure>& figures) {
  Report report;
  for (const slab_class::Figure& figure : figures) {
    report.emplace_back(prefix + std::string(figure.name), std::to_string(figure.value));
  }
  return report;
}

Report items(const Stats& stats) {
  if (stats["curr_items"] == 0) return {};
  return with_prefix("items:1:", slab_class::item_figures(stats));
}

Report slabs(const Stats& stats, std::size_t segment_size) {
  const bool active = stats["total_malloced"] >= segment_size;
  Report report;
  if (active) report = with_prefix("1:", slab_class::chunk_figures(stats, segment_size));
  report.emplace_back("active_slabs", active ? "1" : "0");
  report.emplace_back("total_malloced", std::to_string(stats["total_malloced"]));
  return report;
}

}  // namespace

std::optional<Report> make_report(std::string_view name, Cache& cache, const Host& host) {
  if (name.empty()) return cache.stats_since_reset().report();
  if (name == "settings") return settings(cache, host);
  if (name == "items") return items(cache.stats_since_reset());
  if (name == "slabs") {
    return slabs(cache.stats_since_reset(), cache.store.geometry().segment_size());
  }
  if (name == "sizes") return Report{{"sizes_status", "disabled"}};
  if (name == "conns") return host.list_connections ? host.list_connections() : Report();
  if (name == "hotkeys" && cache.options.dump_enabled) return cache.hot_keys_report();
  return std::nullopt;
}

}  // namespace memlease
