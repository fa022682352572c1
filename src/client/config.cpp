#include "memlease/config.hpp"

#include <cctype>
#include <set>

#include "memlease/key.hpp"
#include "text.hpp"

namespace memlease {
namespace {

using client::quote;
using Names = std::set<std::string>;

void require(bool condition, const std::string& complaint) {
  if (!condition) throw ConfigError(complaint);
}

// Checks one list of servers, and adds their addresses to `all`.
void check_servers(const std::vector<Server>& servers, const std::string& owner, Names& all,
                   Scheme scheme = Scheme::kKetama) {
  require(!servers.empty(), owner + " has no servers");
  Names listed;
  for (const Server& server : servers) {
    const std::string address = server.address.to_string();
    require(listed.insert(address).second, owner + " lists " + quote(address) + " twice");
    require(server.weight > 0, owner + " gives " + quote(address) + " a weight of 0");
    require(server.weight == 1 || scheme == Scheme::kKetama,
            owner + " gives " + quote(address) + " a weight, which only ketama placement uses");
  }
  all.merge(listed);
}

// For a Pool or a Cluster.
template <typename Owner>
void check_both_lists(const Owner& owner, const std::string& name, Names& all, Scheme scheme) {
  check_servers(owner.servers, name, all, scheme);
  if (owner.also_invalidate.empty()) return;
  check_servers(owner.also_invalidate, "also_invalidate of " + name, all, scheme);
}

void check_pools(const std::vector<Pool>& pools, Names& prefixes, Names& all, Scheme scheme) {
  for (const Pool& pool : pools) {
    const std::string prefix = quote(pool.prefix);
    require(is_valid_key(pool.prefix), "the prefix " + prefix + " cannot be the start of a key");
    require(prefixes.insert(pool.prefix).second, "two pools have the prefix " + prefix);
    check_both_lists(pool, "the pool " + prefix, all, scheme);
  }
}

void check_options(const Config& config) {
  const ClientOptions& client = config.client;
  require(config.connection.timeout.count() > 0, "the timeout must be positive");
  require(client.retry_interval.count() > 0, "the retry interval must be positive");
  require(client.window > 0, "the window must be positive");
  require(client.max_wait.count() >= 0, "the longest wait must not be negative");
  require(client.absent_ttl.count() >= 0, "the ttl of absent rows must not be negative");
  require(!config.markers || config.markers->ttl.count() > 0, "the markers' ttl must be positive");
  require(config.unhashed_prefix.empty() || is_valid_key(config.unhashed_prefix),
          "the prefix " + quote(config.unhashed_prefix) + " cannot be the start of a key");
  if (!client.cluster.empty()) config.own_cluster();
}

}  // namespace

Scheme parse_scheme(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (lower == "ketama") return Scheme::kKetama;
  if (lower == "pymemcache") return Scheme::kPymemcache;
  if (lower == "pylibmc" || lower == "php-memcached") return Scheme::kLibmemcached;
  throw ConfigError("unknown placement " + quote(name) +
                    R"(: write "ketama", "pymemcache", "pylibmc" or "php-memcached")");
}

Config Config::for_servers(const std::vector<Address>& servers) {
  Cluster cluster{.name = "default"};
  for (const Address& address : servers) cluster.servers.push_back({.address = address});
  return {.clusters = {cluster}};
}

void Config::validate() const {
  require(!clusters.empty(), "there is no cluster: add [clusters.NAME] with its servers");
  Names pooled;
  Names gutters;
  Names regional_prefixes;
  Names cluster_names;
  const Scheme scheme = placement.value_or(Scheme::kKetama);
  check_pools(regional_pools, regional_prefixes, pooled, scheme);
  if (markers) check_servers(markers->servers, "the marker pool", pooled);
  for (const Cluster& cluster : clusters) {
    const std::string owner = "the cluster " + quote(cluster.name);
    require(cluster_names.insert(cluster.name).second, owner + " is described twice");
    check_both_lists(cluster, owner, pooled, scheme);
    if (!cluster.gutter.empty()) check_servers(cluster.gutter, "the gutter of " + owner, gutters);
    Names prefixes = regional_prefixes;
    check_pools(cluster.pools, prefixes, pooled, scheme);
  }
  for (const std::string& address : gutters) {
    require(!pooled.contains(address), quote(address) + " is both in a gutter and in a pool");
  }
  check_options(*this);
}

std::size_t Config::own_cluster() const {
  if (client.cluster.empty() && clusters.size() == 1) return 0;
  std::string names;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    if (clusters[i].name == client.cluster) return i;
    names += (i == 0 ? "" : ", ") + quote(clusters[i].name);
  }
  throw ConfigError((client.cluster.empty() ? "say which cluster to read from"
                                            : "there is no cluster " + quote(client.cluster)) +
                    "; the clusters are " + names);
}

}  // namespace memlease
