// Changing keys on every server that may hold them. A server that misses a change is owed a delete.
// Keys must have been checked.
#pragma once

#include <span>
#include <string_view>

#include "fleet.hpp"

namespace memlease::client {

// Each leaves out the server `except`.
Report remove_everywhere(Fleet& fleet, std::span<const std::string_view> keys,
                         const Node* except = nullptr);
Report touch_everywhere(Fleet& fleet, std::string_view key, Expiry expiry, const Node* except);

// Stores on every copy, and in a gutter that this client is reading. Deletes in the other places.
Report store_everywhere(Fleet& fleet, std::span<const Write> writes);

// Deletes every key that starts with `prefix`. An empty one is a flush.
Status clear_everywhere(Fleet& fleet, std::string_view prefix);

}  // namespace memlease::client
