#include "memlease/placement.hpp"

#include <algorithm>
#include <string>

#include "ring.hpp"

namespace memlease {
namespace {

// A pool whose servers are known by their indexes in the list of all servers.
class IndexedPool {
 public:
  // Adds to `all` the pool's servers that it lacks.
  IndexedPool(const Pool& pool, std::vector<Address>& all) : prefix_(pool.prefix) {
    if (!pool.replicated) ring_.emplace(pool.servers);
    for (const Server& server : pool.servers) {
      members_.push_back(std::ranges::find(all, server.address) - all.begin());
      if (members_.back() == all.size()) all.push_back(server.address);
    }
  }

  const std::string& prefix() const { return prefix_; }

  bool contains(std::size_t server) const { return std::ranges::count(members_, server) > 0; }

  std::span<const std::size_t> copies(std::string_view key) const {
    return ring_ ? std::span(members_).subspan(ring_->locate(key), 1) : std::span(members_);
  }

 private:
  std::string prefix_;
  std::vector<std::size_t> members_;
  std::optional<client::Ring> ring_;  // None for a replicated pool.
};

struct IndexedCluster {
  std::vector<IndexedPool> pools;  // Longest prefix first, so the last one matches every key.
  std::optional<IndexedPool> gutter;
};

}  // namespace

struct Placement::Tables {
  std::vector<Address> servers;
  std::vector<IndexedCluster> clusters;
};

Placement::Placement(const Config& config) {
  config.validate();
  auto tables = std::make_shared<Tables>();
  std::vector<Address>& all = tables->servers;
  for (const Cluster& cluster : config.clusters) {
    auto& [pools, gutter] = tables->clusters.emplace_back();
    pools.emplace_back(Pool{.servers = cluster.servers}, all);
    for (const Pool& pool : cluster.pools) pools.emplace_back(pool, all);
    for (const Pool& pool : config.regional_pools) pools.emplace_back(pool, all);
    std::ranges::sort(pools, std::greater(), [](const auto& pool) { return pool.prefix().size(); });
    if (!cluster.gutter.empty()) gutter.emplace(Pool{.servers = cluster.gutter}, all);
  }
  tables_ = std::move(tables);
}

const std::vector<Address>& Placement::servers() const { return tables_->servers; }

std::span<const std::size_t> Placement::copies(std::string_view key, std::size_t cluster) const {
  const auto matches = [key](const IndexedPool& pool) { return key.starts_with(pool.prefix()); };
  return std::ranges::find_if(tables_->clusters.at(cluster).pools, matches)->copies(key);
}

std::optional<std::size_t> Placement::gutter(std::string_view key, std::size_t cluster) const {
  const std::optional<IndexedPool>& pool = tables_->clusters.at(cluster).gutter;
  if (!pool) return std::nullopt;
  return pool->copies(key).front();
}

bool Placement::is_gutter(std::size_t server) const {
  return std::ranges::any_of(tables_->clusters, [server](const IndexedCluster& cluster) {
    return cluster.gutter && cluster.gutter->contains(server);
  });
}

std::vector<std::size_t> Placement::holders(std::string_view key) const {
  std::vector<std::size_t> found;
  const auto add = [&found](std::size_t server) {
    if (std::ranges::find(found, server) == found.end()) found.push_back(server);
  };
  for (std::size_t cluster = 0; cluster < tables_->clusters.size(); ++cluster) {
    for (const std::size_t server : copies(key, cluster)) add(server);
    if (const auto server = gutter(key, cluster)) add(*server);
  }
  return found;
}

}  // namespace memlease
