#include "memlease/placement.hpp"

#include <algorithm>
#include <string>

#include "locator.hpp"

namespace memlease {
namespace {

// A list of servers, known by their indexes in the list of all servers. It may be empty.
class Group {
 public:
  // Adds to `all` the servers that it lacks. With no `scheme`, every server holds every key.
  Group(const std::vector<Server>& servers, std::optional<Scheme> scheme,
        std::vector<Address>& all) {
    if (scheme && servers.size() > 1) locator_ = client::make_locator(*scheme, servers);
    for (const Server& server : servers) {
      members_.push_back(std::ranges::find(all, server.address) - all.begin());
      if (members_.back() == all.size()) all.push_back(server.address);
    }
  }

  std::span<const std::size_t> members() const { return members_; }

  std::span<const std::size_t> locate(std::string_view key) const {
    return locator_ ? members().subspan(locator_->locate(key), 1) : members();
  }

 private:
  std::vector<std::size_t> members_;
  std::unique_ptr<client::Locator> locator_;
};

struct IndexedPool {
  std::string prefix;
  Group servers;
  Group also_invalidated;
};

struct IndexedCluster {
  std::vector<IndexedPool> pools;  // Longest prefix first, so the last one matches every key.
  Group gutter;

  const IndexedPool& pool_of(std::string_view key) const {
    if (pools.size() == 1) return pools.front();
    return *std::ranges::find_if(pools, [key](auto& pool) { return key.starts_with(pool.prefix); });
  }
};

}  // namespace

struct Placement::Tables {
  std::vector<Address> servers;
  std::vector<IndexedCluster> clusters;
  std::string unhashed_prefix;
  bool binds_all_clients = false;
  bool has_several_places = false;

  std::string_view hashed_part(std::string_view key) const {
    return key.starts_with(unhashed_prefix) ? key.substr(unhashed_prefix.size()) : key;
  }
};

Placement::Placement(const Config& config) {
  config.validate();
  auto tables = std::make_shared<Tables>();
  tables->unhashed_prefix = config.unhashed_prefix;
  tables->binds_all_clients = config.placement.has_value();
  std::vector<Address>& all = tables->servers;
  for (const Cluster& cluster : config.clusters) {
    if (config.clusters.size() > 1 || !cluster.gutter.empty()) tables->has_several_places = true;
    std::vector<IndexedPool> pools;
    const auto add = [&](const Pool& pool) {
      std::optional<Scheme> scheme;
      if (!pool.replicated) scheme = config.placement.value_or(Scheme::kKetama);
      if (pool.replicated || !pool.also_invalidate.empty()) tables->has_several_places = true;
      pools.push_back({pool.prefix, Group(pool.servers, scheme, all),
                       Group(pool.also_invalidate, scheme, all)});
    };
    add({.servers = cluster.servers, .also_invalidate = cluster.also_invalidate});
    std::ranges::for_each(cluster.pools, add);
    std::ranges::for_each(config.regional_pools, add);
    std::ranges::sort(pools, std::greater(), [](const auto& pool) { return pool.prefix.size(); });
    tables->clusters.push_back({std::move(pools), Group(cluster.gutter, Scheme::kKetama, all)});
  }
  tables_ = std::move(tables);
}

const std::vector<Address>& Placement::servers() const { return tables_->servers; }

std::span<const std::size_t> Placement::copies(std::string_view key, std::size_t cluster) const {
  return tables_->clusters.at(cluster).pool_of(key).servers.locate(tables_->hashed_part(key));
}

std::optional<std::size_t> Placement::gutter(std::string_view key, std::size_t cluster) const {
  const std::span<const std::size_t> found = tables_->clusters.at(cluster).gutter.locate(key);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool Placement::is_gutter(std::size_t server) const {
  return std::ranges::any_of(tables_->clusters, [server](const IndexedCluster& cluster) {
    return std::ranges::count(cluster.gutter.members(), server) > 0;
  });
}

void Placement::add_places(std::string_view key, std::vector<Place>& places) const {
  const auto first = static_cast<std::ptrdiff_t>(places.size());
  const auto add = [&](std::span<const std::size_t> servers, bool is_copy) {
    for (const std::size_t server : servers) {
      const auto known =
          std::ranges::find(places.begin() + first, places.end(), server, &Place::server);
      if (known == places.end()) {
        places.push_back({server, is_copy});
      } else if (is_copy) {
        known->is_copy = true;
      }
    }
  };
  const std::string_view hashed = tables_->hashed_part(key);
  for (const IndexedCluster& cluster : tables_->clusters) {
    const IndexedPool& pool = cluster.pool_of(key);
    add(pool.servers.locate(hashed), true);
    add(pool.also_invalidated.locate(hashed), false);
    add(cluster.gutter.locate(key), false);
  }
}

bool Placement::has_several_places() const { return tables_->has_several_places; }

std::vector<std::size_t> Placement::holders(std::string_view key) const {
  std::vector<std::size_t> found;
  if (tables_->binds_all_clients) {
    std::vector<Place> places;
    add_places(key, places);
    for (const Place& place : places) found.push_back(place.server);
    return found;
  }
  std::vector<bool> seen(servers().size());
  for (const IndexedCluster& cluster : tables_->clusters) {
    const IndexedPool& pool = cluster.pool_of(key);
    for (const Group* group : {&pool.servers, &pool.also_invalidated, &cluster.gutter}) {
      for (const std::size_t server : group->members()) {
        if (!seen[server]) found.push_back(server);
        seen[server] = true;
      }
    }
  }
  return found;
}

}  // namespace memlease
