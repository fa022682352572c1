#include "memlease/sweep.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "markers.hpp"
#include "memlease/placement.hpp"

namespace memlease {

std::size_t sweep(const Config& config, Connection& server) {
  if (!config.placement) {
    throw ConfigError("a sweep needs `placement` in the pool file, to know where keys belong");
  }
  const Placement placement(config);
  const std::vector<Address>& all = placement.servers();
  const std::size_t index = std::ranges::find(all, server.address()) - all.begin();
  if (index == all.size() || placement.is_gutter(index)) return 0;

  std::vector<std::string> strays;
  server.list_keys([&](const KeyInfo& info) {
    if (info.key.starts_with(client::kMarkerPrefix)) return;
    for (std::size_t cluster = 0; cluster < config.clusters.size(); ++cluster) {
      if (std::ranges::count(placement.copies(info.key, cluster), index) > 0) return;
    }
    strays.push_back(info.key);
  });
  return server.remove_raw(strays);
}

}  // namespace memlease
