#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "channel.hpp"
#include "function_ref.hpp"
#include "node.hpp"

namespace memlease::client {

// A request about the caller's item number `item`, for `node`.
struct Request {
  Node* node;
  std::size_t item;
  bool keeps_value = false;  // For a write: the server is to store the value, not delete the key.
};

// Writes the requests for some items to one server's channel, or reads their replies.
// Either may be run a second time for the same items, on a new connection.
using Step = FunctionRef<void(Channel& channel, std::span<const Request> requests)>;

struct Failure {
  Node* node;
  std::string reason;
  std::vector<std::size_t> items;  // Those whose replies did not all come.
};

// Carries out the requests, `window` of them at a time. Within a window it writes to every server
// before it reads from any, so they work, and time out, in parallel. A server that fails is taken
// out of use and is sent nothing more. Servers may hold a reply for `patience`. It reorders
// `requests`, but each server gets its own in the order of their items.
std::vector<Failure> exchange(std::span<Request> requests, std::size_t window, const Step& write,
                              const Step& read, std::chrono::milliseconds patience = {});

}  // namespace memlease::client
