// Commands that walk a server's whole cache.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "channel.hpp"
#include "memlease/connection.hpp"

namespace memlease::client {

inline constexpr std::chrono::seconds kScanPatience{30};

// Calls `visit` for each key that the server holds. `visit` must not use the channel.
void list_keys(Channel& channel, const std::function<void(const KeyInfo&)>& visit);

// Asks for the deletion of every key that starts with `prefix`. An empty one is a flush.
void write_clear(Channel& channel, std::string_view prefix);

// Returns the server's words if it forbids that. memcached has no command for a prefix, so there
// this goes on to list the keys and delete them.
std::optional<std::string> read_clear_refusal(Channel& channel, std::string_view prefix);

}  // namespace memlease::client
