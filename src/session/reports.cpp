#include "session/reports.hpp"

#include "base/log.hpp"

namespace memlease {
namespace {

Report settings(const Cache& cache, const Host& host) {
  Report report{{"maxbytes", std::to_string(cache.store.memory_limit())},
                {"verbosity", std::to_string(log::verbosity())},
                {"detail_enabled", cache.prefix_stats.enabled() ? "yes" : "no"}};
  report.insert(report.end(), host.settings.begin(), host.settings.end());
  return report;
}

// Tools expect slab classes. All our items are reported as class 1.
Report items(const Stats& stats) {
  Report report;
  if (stats["curr_items"] == 0) return report;
  const auto add = [&](const std::string& name, Stat stat) {
    report.emplace_back("items:1:" + name, std::to_string(stats[stat]));
  };
  add("number", "curr_items");
  add("age", "oldest_segment_age");
  add("mem_requested", "bytes");
  add("evicted", "evictions");
  add("outofmemory", "store_no_memory");
  add("reclaimed", "reclaimed");
  add("expired_unfetched", "expired_unfetched");
  add("evicted_unfetched", "evicted_unfetched");
  return report;
}

// A page is a segment, and a chunk is an item of average size.
Report slabs(const Stats& stats, std::size_t segment_size) {
  Report report;
  const auto add = [&](const std::string& name, std::uint64_t value) {
    report.emplace_back(name, std::to_string(value));
  };
  const std::uint64_t used = stats["curr_items"];
  const std::uint64_t pages = stats["total_malloced"] / segment_size;
  if (pages != 0) {
    const std::uint64_t chunk_size =
        std::max<std::uint64_t>(stats["bytes"] / std::max<std::uint64_t>(used, 1), 1);
    const std::uint64_t chunks = std::max(used, stats["total_malloced"] / chunk_size);
    add("1:chunk_size", chunk_size);
    add("1:chunks_per_page", std::max<std::uint64_t>(segment_size / chunk_size, 1));
    add("1:total_pages", pages);
    add("1:total_chunks", chunks);
    add("1:used_chunks", used);
    add("1:free_chunks", chunks - used);
    add("1:free_chunks_end", 0);
    for (const Stat stat :
         std::initializer_list<Stat>{"get_hits", "cmd_set", "delete_hits", "incr_hits", "decr_hits",
                                     "cas_hits", "cas_badval", "touch_hits"}) {
      add("1:" + std::string(kStats[stat.row].name), stats[stat]);
    }
  }
  add("active_slabs", pages != 0 ? 1 : 0);
  add("total_malloced", stats["total_malloced"]);
  return report;
}

}  // namespace

std::optional<Report> make_report(std::string_view name, Cache& cache, const Host& host) {
  if (name.empty()) return cache.stats_since_reset().report();
  if (name == "settings") return settings(cache, host);
  if (name == "items") return items(cache.stats_since_reset());
  if (name == "slabs") {
    return slabs(cache.stats_since_reset(), cache.store.table().geometry.segment_size());
  }
  if (name == "sizes") return Report{{"sizes_status", "disabled"}};
  if (name == "conns") return host.list_connections ? host.list_connections() : Report();
  if (name == "hotkeys" && cache.options.dump_enabled) return cache.hot_keys_report();
  return std::nullopt;
}

}  // namespace memlease
