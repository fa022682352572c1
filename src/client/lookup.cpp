#include "lookup.hpp"

#include <utility>

#include "wire.hpp"

namespace memlease::client {
namespace {

using State = Lookup::State;

// Servers answer in the order asked, and `get` passes over its misses.
void read_answers(Channel& channel, std::span<const Request> requests, std::span<Lookup> lookups,
                  bool leased) {
  for (const Request& request : requests) lookups[request.item].state = State::kMiss;
  auto next = requests.begin();
  while (const std::optional<ValueHeader> header = read_value_header(channel)) {
    while (next != requests.end() && lookups[next->item].key != header->key) ++next;
    if (next == requests.end() || (header->token != 0 && !leased)) throw_unexpected(header->key);

    Lookup& lookup = lookups[next->item];
    lookup.node = (next++)->node;
    lookup.token = header->token;
    std::string data = channel.read_block(header->size);
    if (header->token != 0) {  // Any data is a stale value, which this client never uses.
      lookup.state = header->token == kHotMissToken ? State::kHot : State::kGranted;
    } else {
      lookup.state = State::kDone;
      if (header->flags != kAbsentFlags || !data.empty()) lookup.value = std::move(data);
    }
  }
}

}  // namespace

std::vector<Failure> ask(std::span<Lookup> lookups, std::vector<Request> requests,
                         std::string_view command, std::size_t window,
                         std::chrono::milliseconds patience) {
  const auto write = [&](Channel& channel, std::span<const Request> share) {
    std::string& output = channel.output().append(command);
    for (const Request& request : share) (output += ' ') += lookups[request.item].key;
    output += "\r\n";
  };
  const auto read = [&](Channel& channel, std::span<const Request> share) {
    read_answers(channel, share, lookups, command != "get");
  };
  std::vector<Failure> failures = exchange(std::move(requests), window, write, read, patience);
  for (const Failure& failure : failures) {
    // Nothing is kept from a stream that may have been out of step.
    for (const std::size_t item : failure.items) lookups[item] = {.key = lookups[item].key};
  }
  return failures;
}

void look_up(Fleet& fleet, std::span<Lookup> lookups, std::string_view command) {
  std::vector<Node*> failed;
  while (true) {
    std::vector<Request> requests;
    requests.reserve(lookups.size());
    for (std::size_t item = 0; item < lookups.size(); ++item) {
      if (lookups[item].state != State::kUnasked) continue;
      if (Node* node = fleet.reader(lookups[item].key, failed)) {
        requests.push_back({node, item});
      } else {
        lookups[item].state = State::kMiss;
      }
    }
    const std::vector<Failure> failures =
        ask(lookups, std::move(requests), command, fleet.config().client.window);
    if (failures.empty()) return;
    for (const Failure& failure : failures) failed.push_back(failure.node);
  }
}

}  // namespace memlease::client
