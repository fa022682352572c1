// Changing keys on every server that may hold them. A server that misses a change is owed a delete.
#pragma once

#include <span>
#include <string_view>

#include "fleet.hpp"
#include "wire.hpp"

namespace memlease::client {

Status remove_everywhere(Fleet& fleet, std::span<const std::string_view> keys);

// Stores on every copy. Deletes in the gutters, but for one that this client is reading.
Status store_everywhere(Fleet& fleet, const Storage& storage);

}  // namespace memlease::client
