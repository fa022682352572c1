#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "memlease/client.hpp"
#include "memlease/placement.hpp"
#include "node.hpp"
#include "ring.hpp"

namespace memlease::client {

// Every server of a config, which of them to use for a key, and the thread that retries the failed
// ones. No caller ever waits on a retry. Thread-safe.
class Fleet {
 public:
  Fleet(const Config& config, Logger logger);  // Throws ConfigError.
  ~Fleet();

  const Config& config() const { return config_; }

  // The server to read: the key's own, else another replica, else the gutter. Null if none of them
  // is both readable and outside `avoid`.
  Node* reader(std::string_view key, std::span<Node* const> avoid = {});

  // Every server, in any cluster, that may hold the key.
  std::vector<Node*> holders(std::string_view key);

  bool is_gutter(const Node& node) const;

  // The server of a remote marker. The config must have markers.
  Node& marker_node(std::string_view marker);

 private:
  void retry_failed_servers(const std::stop_token& stop);

  const Config config_;
  const Placement placement_;
  const std::size_t cluster_;
  const std::size_t replica_seed_;  // Spreads clients over replicas; each keeps to one.
  const ChannelSettings settings_;
  const Logger logger_;
  std::optional<Ring> marker_ring_;
  std::deque<Node> nodes_;  // Those of the placement, in its order, then those of the markers.
  std::jthread retrier_;
};

}  // namespace memlease::client
