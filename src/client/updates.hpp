// Changes that depend on a key's old value. Each is decided on the key's home alone, so that all
// clients agree on the result, and the key's other places then follow. Keys must have been checked.
#pragma once

#include <cstdint>
#include <string_view>

#include "fleet.hpp"
#include "wire.hpp"

namespace memlease::client {

Outcome store_at_home(Fleet& fleet, const Storage& storage);

// `verb` is "incr" or "decr".
Outcome count_at_home(Fleet& fleet, std::string_view verb, std::string_view key,
                      std::uint64_t delta);

Outcome touch_at_home(Fleet& fleet, std::string_view key, Expiry expiry);

}  // namespace memlease::client
