#include "markers.hpp"

#include "lookup.hpp"
#include "wire.hpp"

namespace memlease::client {

Status set_markers(Fleet& fleet, std::span<const std::string_view> keys) {
  const Config& config = fleet.config();
  Status status;
  if (!config.markers) return status;

  std::vector<std::string> markers;
  std::vector<Request> requests;
  for (const std::string_view key : keys) {
    Node& node = fleet.marker_node(markers.emplace_back(digest_key(kMarkerPrefix, key)));
    if (const auto reason = node.defer_if_down({})) {
      status.error = node.about(*reason);
    } else {
      requests.push_back({&node, markers.size() - 1});
    }
  }
  const std::int64_t exptime = Expiry(config.markers->ttl).exptime();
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
  for (const Failure& failure : exchange(requests, config.client.window, write, read)) {
    status.error = failure.node->about(failure.reason);
  }
  return status;
}

std::vector<Source> choose_sources(Fleet& fleet, std::span<const std::string_view> keys) {
  const Config& config = fleet.config();
  std::vector<Source> sources(keys.size(), Source::kLocal);
  if (!config.markers) return sources;

  // A server that failed within a marker's lifetime may lack some that should still stand.
  const Clock::time_point horizon = Clock::now() - config.markers->ttl;
  std::vector<std::string> markers(keys.size());
  std::vector<Request> requests;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    markers[i] = digest_key(kMarkerPrefix, keys[i]);
    Node& node = fleet.marker_node(markers[i]);
    if (node.readable() && node.recovered_at() < horizon) requests.push_back({&node, i});
  }
  const ReadoutPtr readout =
      Readout::of(std::vector<std::string_view>(markers.begin(), markers.end()));
  ask(*readout, requests, Question::kGet, config.client.window);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (readout->lookups[i].state != Lookup::State::kMiss) sources[i] = Source::kPrimary;
  }
  return sources;
}

}  // namespace memlease::client
