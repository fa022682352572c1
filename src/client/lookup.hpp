// Asking servers for keys.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "exchange.hpp"
#include "fleet.hpp"

namespace memlease::client {

// The item flags that mark an empty value as "no such row". Other clients use the low bits.
inline constexpr std::uint32_t kAbsentFlags = std::uint32_t{1} << 30;

// One key of a read, and what is known of it so far.
struct Lookup {
  enum class State {
    kUnasked,  // Or its server failed, and another is to be asked.
    kDone,     // `value` is the answer.
    kMiss,     // Nothing was found, and there is no lease to fill under.
    kGranted,  // `node` granted the lease `token`.
    kHot,      // Someone else is filling it on `node`.
  };

  std::string_view key;
  State state = State::kUnasked;
  Node* node = nullptr;
  std::uint64_t token = 0;
  Value value;
};

// Sends `command` ("get", "lease-get" or "lease-wait <ms>") for each request's lookup to that
// request's server. The lookups of a server that fails are left kUnasked.
std::vector<Failure> ask(std::span<Lookup> lookups, std::vector<Request> requests,
                         std::string_view command, std::size_t window,
                         std::chrono::milliseconds patience = {});

// Asks for every kUnasked lookup, failing over to replicas and the gutter. Leaves none kUnasked.
void look_up(Fleet& fleet, std::span<Lookup> lookups, std::string_view command);

}  // namespace memlease::client
