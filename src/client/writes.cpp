#include "writes.hpp"

#include <algorithm>
#include <utility>

#include "exchange.hpp"
#include "scans.hpp"
#include "wire.hpp"

namespace memlease::client {
namespace {

using Share = std::span<const Request>;

// A request for each place of each key, but for those that are down, which are owed a delete.
std::vector<Request> requests_for(Fleet& fleet, std::span<const std::string_view> keys,
                                  const Node* except, Status& status) {
  std::vector<Request> requests;
  requests.reserve(keys.size());
  std::vector<Placement::Place> places;
  for (std::size_t item = 0; item < keys.size(); ++item) {
    places.clear();
    fleet.placement().add_places(keys[item], places);
    const auto is_up = [&fleet](auto place) { return fleet.node(place.server).readable(); };
    const Node* stand_in = std::ranges::all_of(places, is_up) ? nullptr : fleet.reader(keys[item]);
    for (const auto [server, is_copy] : places) {
      Node& node = fleet.node(server);
      if (&node == except) continue;
      if (const auto reason = node.defer_if_down({keys.subspan(item, 1)})) {
        if (status.ok()) status.error = node.about(*reason);
      } else {
        requests.push_back({&node, item, is_copy || &node == stand_in});
      }
    }
  }
  return requests;
}

void change_everywhere(Fleet& fleet, std::span<const std::string_view> keys, const Node* except,
                       const Step& write, const Step& read, Status& status) {
  std::vector<Request> requests = requests_for(fleet, keys, except, status);
  std::vector<Failure> failures;
  try {
    failures = exchange(requests, fleet.config().client.window, write, read);
  } catch (...) {
    for (const Request& request : requests) {
      request.node->fail("a write was interrupted", {keys.subspan(request.item, 1)});
    }
    throw;
  }
  for (const Failure& failure : failures) {
    std::vector<std::string_view> missed;
    missed.reserve(failure.items.size());
    for (const std::size_t item : failure.items) missed.push_back(keys[item]);
    failure.node->fail(failure.reason, {missed});
    status.error = failure.node->about(failure.reason);
  }
}

}  // namespace

Report remove_everywhere(Fleet& fleet, std::span<const std::string_view> keys, const Node* except) {
  Report report{{}, std::vector<bool>(keys.size())};
  const auto write = [keys](Channel& channel, Share share) {
    for (const Request& request : share) write_delete(channel, keys[request.item]);
  };
  const auto read = [&report](Channel& channel, Share share) {
    for (const Request& request : share) {
      if (read_deleted(channel) == Deletion::kFound) report.applied[request.item] = true;
    }
  };
  change_everywhere(fleet, keys, except, write, read, report);
  return report;
}

Report touch_everywhere(Fleet& fleet, std::string_view key, Expiry expiry, const Node* except) {
  Report report{{}, {false}};
  const auto write = [&](Channel& channel, Share /*share*/) {
    write_command(channel, "touch", key, expiry.exptime());
  };
  const auto read = [&report](Channel& channel, Share /*share*/) {
    const std::string_view reply = channel.read_line();
    if (reply != "TOUCHED" && reply != "NOT_FOUND") throw_unexpected(reply);
    if (reply == "TOUCHED") report.applied[0] = true;
  };
  change_everywhere(fleet, {&key, 1}, except, write, read, report);
  return report;
}

Report store_everywhere(Fleet& fleet, std::span<const Write> writes) {
  std::vector<std::string_view> keys(writes.size());
  std::ranges::transform(writes, keys.begin(), &Write::key);
  Report report{{}, std::vector<bool>(keys.size())};
  std::vector<std::size_t> refused;

  const auto write = [writes](Channel& channel, Share share) {
    for (const Request& request : share) {
      const Write& item = writes[request.item];
      request.keeps_value ? write_storage(channel, Storage::of(Verb::kSet, item))
                          : write_delete(channel, item.key);
    }
  };
  const auto read = [&](Channel& channel, Share share) {
    for (const Request& request : share) {
      if (!request.keeps_value) {
        read_deleted(channel);
      } else if (const auto refusal = read_storage_refusal(channel)) {
        report.error = request.node->about(*refusal);
        refused.push_back(request.item);
      } else {
        report.applied[request.item] = true;
      }
    }
  };
  change_everywhere(fleet, keys, nullptr, write, read, report);
  if (refused.empty()) return report;

  // Not every refusal removes the old value: a router's does not.
  keys.clear();
  for (const std::size_t item : refused) {
    keys.push_back(writes[item].key);
    report.applied[item] = false;
  }
  if (Report removed = remove_everywhere(fleet, keys); !removed.ok()) {
    report.error = std::move(removed.error);
  }
  return report;
}

Status clear_everywhere(Fleet& fleet, std::string_view prefix) {
  const Debt debt{.prefix = prefix};
  Status status;
  std::vector<Request> requests;
  for (std::size_t server = 0; server < fleet.placement().servers().size(); ++server) {
    Node& node = fleet.node(server);
    if (const auto reason = node.defer_if_down(debt)) {
      status.error = node.about(*reason);
    } else {
      requests.push_back({&node, server});
    }
  }
  const auto write = [prefix](Channel& channel, Share /*share*/) { write_clear(channel, prefix); };
  const auto read = [&](Channel& channel, Share share) {
    if (const auto refusal = read_clear_refusal(channel, prefix)) {
      status.error = share.front().node->about(*refusal);
    }
  };
  try {
    const auto patience = prefix.empty() ? std::chrono::seconds(0) : kScanPatience;
    for (const Failure& failure : exchange(requests, requests.size(), write, read, patience)) {
      failure.node->fail(failure.reason, debt);
      status.error = failure.node->about(failure.reason);
    }
  } catch (...) {
    for (const Request& request : requests) request.node->fail("a write was interrupted", debt);
    throw;
  }
  return status;
}

}  // namespace memlease::client
