#include "session/slab_class.hpp"

#include <algorithm>

namespace memlease::slab_class {

std::vector<Figure> item_figures(const Stats& stats) {
  return {{"number", stats["curr_items"], "current_items"},
          {"number_hot", 0, "hot_items"},
          {"number_warm", 0, "warm_items"},
          {"number_cold", stats["curr_items"], "cold_items"},
          {"age_hot", 0, "hot_age_seconds"},
          {"age_warm", 0, "warm_age_seconds"},
          {"age", stats["oldest_segment_age"], "items_age_seconds"},
          {"mem_requested", stats["bytes"], "mem_requested_bytes"},
          {"evicted", stats["evictions"], "items_evicted_total"},
          {"evicted_nonzero", stats["evicted_nonzero"], "items_evicted_nonzero_total"},
          {"evicted_time", stats["evicted_time"], "items_evicted_time_seconds"},
          {"outofmemory", stats["store_no_memory"], "items_outofmemory_total"},
          {"tailrepairs", 0, "items_tailrepairs_total"},
          {"reclaimed", stats["reclaimed"], "items_reclaimed_total"},
          {"expired_unfetched", stats["expired_unfetched"], "items_expired_unfetched_total"},
          {"evicted_unfetched", stats["evicted_unfetched"], "items_evicted_unfetched_total"},
          {"crawler_reclaimed", 0, "items_crawler_reclaimed_total"},
          {"lrutail_reflocked", 0},
          {"moves_to_cold", 0, "items_moves_to_cold"},
          {"moves_to_warm", 0, "items_moves_to_warm"},
          {"moves_within_lru", 0, "items_moves_within_lru"},
          {"direct_reclaims", 0},
          {"hits_to_hot", 0},
          {"hits_to_warm", 0},
          {"hits_to_cold", stats["get_hits"]},
          {"hits_to_temp", 0}};
}

std::vector<Figure> chunk_figures(const Stats& stats, std::size_t segment_size) {
  const auto at_least_one = [](std::uint64_t number) { return std::max<std::uint64_t>(number, 1); };
  const std::uint64_t used = stats["curr_items"];
  const std::uint64_t chunk_size = at_least_one(stats["bytes"] / at_least_one(used));
  const std::uint64_t chunks = std::max(used, stats["total_malloced"] / chunk_size);
  std::vector<Figure> figures{
      {"chunk_size", chunk_size, "chunk_size_bytes"},
      {"chunks_per_page", at_least_one(segment_size / chunk_size), "chunks_per_page"},
      {"total_pages", stats["total_malloced"] / segment_size, "current_pages"},
      {"total_chunks", chunks, "current_chunks"},
      {"used_chunks", used, "chunks_used"},
      {"free_chunks", chunks - used, "chunks_free"},
      {"free_chunks_end", 0, "chunks_free_end"}};
  for (const Stat stat : kCommands) figures.push_back({kStats[stat.row].name, stats[stat]});
  return figures;
}

}  // namespace memlease::slab_class
