#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "engine/stats.hpp"

// Monitoring tools expect slab classes. The whole cache is shown to them as class 1.
namespace memlease::slab_class {

struct Figure {
  std::string_view name;
  std::uint64_t value;
  // The memcached exporter's name for it, after "memcached_slab_", if it has a series of its own.
  std::string_view metric;
};

// The commands that memcached counts for each class.
inline constexpr std::array<Stat, 8> kCommands{"get_hits",   "cmd_set",   "delete_hits",
                                               "incr_hits",  "decr_hits", "cas_hits",
                                               "cas_badval", "touch_hits"};

// For `stats items`. All items are in the cold queue, and parts that only memcached has show 0.
std::vector<Figure> item_figures(const Stats& stats);
// For `stats slabs`. A page is a segment, and a chunk is an item of average size.
std::vector<Figure> chunk_figures(const Stats& stats, std::size_t segment_size);

}  // namespace memlease::slab_class
