#include "fleet.hpp"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <random>
#include <utility>

namespace memlease::client {
namespace {

void log_to_standard_error(std::string_view message) {
  std::fprintf(stderr, "memlease: %.*s\n", static_cast<int>(message.size()), message.data());
}

// A thread started in this scope takes none of the application's signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

Fleet::Fleet(const Config& config, Logger logger)
    : config_(config),
      placement_(config),
      cluster_(config.own_cluster()),
      replica_seed_(std::random_device()()),
      settings_(config.connection),
      logger_(logger ? std::move(logger) : log_to_standard_error) {
  const auto add_node = [this](const Address& address) {
    nodes_.emplace_back(address, settings_, logger_, config_.client.max_backlog);
  };
  std::ranges::for_each(placement_.servers(), add_node);
  if (config.markers) {
    marker_ring_.emplace(config.markers->servers);
    std::ranges::for_each(config.markers->servers, add_node, &Server::address);
  }
  const SignalsBlocked blocked;
  retrier_ = std::jthread([this](const std::stop_token& stop) { retry_failed_servers(stop); });
}

Fleet::~Fleet() {
  retrier_.request_stop();
  retrier_.join();
  for (Node& node : nodes_) {
    if (node.has_backlog()) node.try_to_recover();
    if (node.has_backlog()) logger_(node.about("closing with deletes undelivered; flush it"));
  }
}

Node* Fleet::reader(std::string_view key, std::span<Node* const> avoid) {
  const auto usable = [avoid](Node& node) {
    return node.readable() && std::ranges::find(avoid, &node) == avoid.end();
  };
  const std::span<const std::size_t> copies = placement_.copies(key, cluster_);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    Node& node = nodes_[copies[copies.size() == 1 ? 0 : (replica_seed_ + i) % copies.size()]];
    if (usable(node)) return &node;
  }
  const std::optional<std::size_t> gutter = placement_.gutter(key, cluster_);
  return gutter && usable(nodes_[*gutter]) ? &nodes_[*gutter] : nullptr;
}

std::vector<Node*> Fleet::holders(std::string_view key) {
  std::vector<Node*> nodes;
  std::vector<Placement::Place> places;
  placement_.add_places(key, places);
  for (const Placement::Place& place : places) nodes.push_back(&nodes_[place.server]);
  return nodes;
}

bool Fleet::is_gutter(const Node& node) const {
  const auto found = std::ranges::find(nodes_, &node, [](const Node& each) { return &each; });
  return placement_.is_gutter(found - nodes_.begin());
}

Node& Fleet::marker_node(std::string_view marker) {
  return nodes_[placement_.servers().size() + marker_ring_->locate(marker)];
}

void Fleet::retry_failed_servers(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    stopped.wait_for(lock, stop, config_.client.retry_interval, [] { return false; });
    for (Node& node : nodes_) {
      if (!stop.stop_requested()) node.try_to_recover();
    }
  }
}

}  // namespace memlease::client
