#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "memlease/config.hpp"

namespace memlease {

// Says which servers hold a key. Within a pool, keys are placed exactly as by libmemcached's
// KETAMA_WEIGHTED and twemproxy's `distribution: ketama` with `hash: md5`.
//
// A server is given as an index into servers(), a cluster as an index into Config::clusters.
// Immutable, so it is thread-safe and cheap to copy.
class Placement {
 public:
  explicit Placement(const Config& config);  // Throws ConfigError.

  // Every server that may hold a value, once each: all clusters, pools and gutters.
  const std::vector<Address>& servers() const;

  // The key's server in that cluster, or all servers of a replicated pool. Never empty.
  std::span<const std::size_t> copies(std::string_view key, std::size_t cluster) const;

  // The server that stands in for those, if the cluster has a gutter.
  std::optional<std::size_t> gutter(std::string_view key, std::size_t cluster) const;

  bool is_gutter(std::size_t server) const;

  // All that an invalidation must reach, once each: the copies and the gutter of every cluster.
  std::vector<std::size_t> holders(std::string_view key) const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace memlease
