#include "fleet.hpp"

#include <algorithm>
#include <cstdio>
#include <random>
#include <utility>

namespace memlease::client {
namespace {

void log_to_standard_error(std::string_view message) {
  std::fprintf(stderr, "memlease: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace

Fleet::Fleet(const Config& config, Logger logger, InterruptCheck check)
    : config_(config),
      placement_(config),
      cluster_(config.own_cluster()),
      replica_seed_(std::random_device()()),
      settings_(config.connection, std::move(check)),
      logger_(logger ? std::move(logger) : log_to_standard_error),
      retrier_(config.client.retry_interval,
               [this](const std::stop_token& stop) { retry_failed_servers(stop); }) {
  const auto add_node = [this](const Address& address) {
    nodes_.push_back(
        std::make_unique<Node>(address, settings_, logger_, retrier_, config_.client.max_backlog));
  };
  std::ranges::for_each(placement_.servers(), add_node);
  if (config.markers) {
    marker_ring_.emplace(config.markers->servers);
    std::ranges::for_each(config.markers->servers, add_node, &Server::address);
  }
}

void Fleet::close() {
  const Uninterrupted uninterrupted;
  retrier_.stop();
  for (const std::unique_ptr<Node>& node : nodes_) {
    if (node->has_backlog()) node->try_to_recover();
    if (node->has_backlog()) log(node->about("closing with deletes undelivered; flush it"));
    node->disconnect();
  }
}

Node* Fleet::reader(std::string_view key, std::span<Node* const> avoid) {
  const auto usable = [avoid](Node& each) {
    return each.readable() && std::ranges::find(avoid, &each) == avoid.end();
  };
  const std::span<const std::size_t> copies = placement_.copies(key, cluster_);
  const std::size_t first = copies.size() == 1 ? 0 : replica_seed_ + process_tag();
  for (std::size_t i = 0; i < copies.size(); ++i) {
    Node& copy = node(copies[copies.size() == 1 ? 0 : (first + i) % copies.size()]);
    if (usable(copy)) return &copy;
  }
  const std::optional<std::size_t> gutter = placement_.gutter(key, cluster_);
  return gutter && usable(node(*gutter)) ? &node(*gutter) : nullptr;
}

Node& Fleet::marker_node(std::string_view marker) {
  return node(placement_.servers().size() + marker_ring_->locate(marker));
}

void Fleet::retry_failed_servers(const std::stop_token& stop) {
  for (const std::unique_ptr<Node>& node : nodes_) {
    if (!stop.stop_requested()) node->try_to_recover();
  }
}

}  // namespace memlease::client
