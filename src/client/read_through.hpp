#pragma once

#include <chrono>
#include <span>

#include "fleet.hpp"
#include "lookup.hpp"

namespace memlease::client {

// Gives every lookup its value: from the cache, from another client's fill, or from `loader`.
//
// It waits on one server at a time, and only while it holds no lease. So clients never wait on each
// other in a circle, and no fill is queued behind a wait.
void read_through(Fleet& fleet, std::span<Lookup> lookups, std::chrono::seconds ttl,
                  const BatchLoader& loader);

}  // namespace memlease::client
