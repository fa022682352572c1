#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "memlease/config.hpp"

namespace memlease {

// Says which servers hold a key. Within a pool, keys are placed by Config::placement, or by ketama
// if that is unset. Within a gutter they are always placed by ketama.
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

  // All that an invalidation must reach, once each. If Config::placement is set, those are the
  // servers of add_places(). If not, other clients may have put the key anywhere, so they are all
  // servers of the key's pools and of the gutters.
  std::vector<std::size_t> holders(std::string_view key) const;

  // A server on which a client that follows the config may have put a key.
  struct Place {
    std::size_t server;
    bool is_copy;  // A write stores its value here. Elsewhere it deletes the key.
  };

  // Appends the key's places, once each: in every cluster, its copies, its gutter, and its servers
  // under `also_invalidate`.
  void add_places(std::string_view key, std::vector<Place>& places) const;

  // False if every key has just one place.
  bool has_several_places() const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace memlease
