#include "markers.hpp"

#include <utility>

#include "lookup.hpp"
#include "wire.hpp"

namespace memlease::client {
namespace {

// A digest, since a key may leave no room for a prefix.
std::string marker_of(std::string_view key) {
  std::string marker = "memlease:marker";
  for (const std::uint32_t word : md5_words(key)) marker.append(":").append(std::to_string(word));
  return marker;
}

}  // namespace

Status set_markers(Fleet& fleet, std::span<const std::string_view> keys) {
  const Config& config = fleet.config();
  Status status;
  if (!config.markers) return status;

  std::vector<std::string> markers;
  std::vector<Request> requests;
  for (const std::string_view key : keys) {
    Node& node = fleet.marker_node(markers.emplace_back(marker_of(key)));
    if (const auto reason = node.defer_if_down({})) {
      status.error = node.about(*reason);
    } else {
      requests.push_back({&node, markers.size() - 1});
    }
  }
  const std::int64_t exptime = to_exptime(config.markers->ttl);
  const auto write = [&](Channel& channel, std::span<const Request> share) {
    for (const Request& request : share) {
      write_storage(channel, {.key = markers[request.item], .exptime = exptime});
    }
  };
  const auto read = [](Channel& channel, std::span<const Request> share) {
    for (std::size_t i = 0; i < share.size(); ++i) {
      if (const auto refusal = read_storage_refusal(channel)) throw ServerError(*refusal);
    }
  };
  for (const Failure& failure : exchange(std::move(requests), config.client.window, write, read)) {
    status.error = failure.node->about(failure.reason);
  }
  return status;
}

std::vector<Source> choose_sources(Fleet& fleet, std::span<const std::string> keys) {
  const Config& config = fleet.config();
  std::vector<Source> sources(keys.size(), Source::kLocal);
  if (!config.markers) return sources;

  // A server that failed within a marker's lifetime may lack some that should still stand.
  const Clock::time_point horizon = Clock::now() - config.markers->ttl;
  std::vector<std::string> markers(keys.size());
  std::vector<Lookup> lookups(keys.size());
  std::vector<Request> requests;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    lookups[i].key = markers[i] = marker_of(keys[i]);
    Node& node = fleet.marker_node(markers[i]);
    if (node.readable() && node.recovered_at() < horizon) requests.push_back({&node, i});
  }
  ask(lookups, std::move(requests), "get", config.client.window);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (lookups[i].state != Lookup::State::kMiss) sources[i] = Source::kPrimary;
  }
  return sources;
}

}  // namespace memlease::client
