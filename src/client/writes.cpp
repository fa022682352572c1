#include "writes.hpp"

#include <utility>

#include "exchange.hpp"

namespace memlease::client {
namespace {

Status change_everywhere(Fleet& fleet, std::span<const std::string_view> keys, const Step& write,
                         const Step& read) {
  Status status;
  std::vector<Request> requests;
  for (std::size_t item = 0; item < keys.size(); ++item) {
    for (Node* node : fleet.holders(keys[item])) {
      if (const auto reason = node->defer_if_down(keys.subspan(item, 1))) {
        if (status.ok()) status.error = node->about(*reason);
      } else {
        requests.push_back({node, item});
      }
    }
  }
  const std::size_t window = fleet.config().client.window;
  for (const Failure& failure : exchange(std::move(requests), window, write, read)) {
    std::vector<std::string_view> missed;
    missed.reserve(failure.items.size());
    for (const std::size_t item : failure.items) missed.push_back(keys[item]);
    failure.node->fail(failure.reason, missed);
    status.error = failure.node->about(failure.reason);
  }
  return status;
}

}  // namespace

Status remove_everywhere(Fleet& fleet, std::span<const std::string_view> keys) {
  const auto write = [keys](Channel& channel, std::span<const Request> share) {
    for (const Request& request : share) write_delete(channel, keys[request.item]);
  };
  const auto read = [](Channel& channel, std::span<const Request> share) {
    for (std::size_t i = 0; i < share.size(); ++i) read_deleted(channel);
  };
  return change_everywhere(fleet, keys, write, read);
}

Status store_everywhere(Fleet& fleet, const Storage& storage) {
  const Node* reader = fleet.reader(storage.key);
  const auto keeps_value = [&](const Node* node) {
    return node == reader || !fleet.is_gutter(*node);
  };
  Status refused;
  const auto write = [&](Channel& channel, std::span<const Request> share) {
    keeps_value(share[0].node) ? write_storage(channel, storage)
                               : write_delete(channel, storage.key);
  };
  const auto read = [&](Channel& channel, std::span<const Request> share) {
    if (!keeps_value(share[0].node)) {
      read_deleted(channel);
    } else if (const auto refusal = read_storage_refusal(channel)) {
      refused.error = share[0].node->about(*refusal);
    }
  };
  Status delivered = change_everywhere(fleet, {&storage.key, 1}, write, read);
  if (refused.ok()) return delivered;
  // Not every refusal removes the old value: a router's does not.
  const Status removed = remove_everywhere(fleet, {&storage.key, 1});
  return removed.ok() ? refused : removed;
}

}  // namespace memlease::client
