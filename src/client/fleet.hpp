#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "memlease/client.hpp"
#include "memlease/placement.hpp"
#include "node.hpp"
#include "part_sizer.hpp"
#include "retrier.hpp"
#include "ring.hpp"

namespace memlease::client {

// Every server of a config, and which of them to use for a key. Failed ones are retried in the
// background, so no caller ever waits on a retry. Thread-safe.
class Fleet {
 public:
  Fleet(const Config& config, Logger logger, InterruptCheck check);  // Throws ConfigError.
  ~Fleet() { close(); }

  const Config& config() const { return config_; }
  const Placement& placement() const { return placement_; }
  PartSizer& part_sizer() { return part_sizer_; }
  void log(std::string_view message) const { logger_(message); }

  Node& node(std::size_t server) { return *nodes_[server]; }  // As the placement numbers them.

  // The server to read: the key's own, else another replica, else the gutter. Null if none of them
  // is both readable and outside `avoid`.
  Node* reader(std::string_view key, std::span<Node* const> avoid = {});

  // The one copy on which all clients of this cluster agree, whether or not it is up.
  Node& home(std::string_view key) { return node(placement_.copies(key, cluster_).front()); }

  // The server of a remote marker. The config must have markers.
  Node& marker_node(std::string_view marker);

  // Ends the retries and the idle connections, after a last try at undelivered deletes.
  void close();

 private:
  void retry_failed_servers(const std::stop_token& stop);

  const Config config_;
  const Placement placement_;
  const std::size_t cluster_;
  const std::size_t replica_seed_;  // Spreads clients over replicas; each process keeps to one.
  const ChannelSettings settings_;
  const Logger logger_;
  std::optional<Ring> marker_ring_;
  PartSizer part_sizer_;
  Retrier retrier_;
  std::vector<std::unique_ptr<Node>> nodes_;  // The placement's, in order, then the markers'.
};

}  // namespace memlease::client
