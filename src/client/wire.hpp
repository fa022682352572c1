// The text protocol, as a client speaks it. Keys must have been checked. A reply that does not fit
// the request throws ServerError.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "channel.hpp"

namespace memlease::client {

// The lease token that means "someone else is filling". Greater ones are grants.
inline constexpr std::uint64_t kHotMissToken = 1;

// The exptime with which a `lease-set` gives its lease back.
inline constexpr std::int64_t kExpired = -1;

// The exptime for a ttl, cut to 30 days: servers read more as a Unix time, which would make the
// result depend on two clocks. Throws std::invalid_argument for a negative ttl.
std::int64_t to_exptime(std::chrono::seconds ttl);

struct Storage {
  std::string_view key;
  std::string_view value;
  std::uint32_t flags = 0;
  std::int64_t exptime = 0;
  std::uint64_t token = 0;  // Makes it a `lease-set`.
};

void write_storage(Channel& channel, const Storage& storage);

// Returns the server's words if it did not store the value. The stream is still in step.
std::optional<std::string> read_storage_refusal(Channel& channel);

void write_delete(Channel& channel, std::string_view key, std::chrono::seconds hold_off = {});
bool read_deleted(Channel& channel);  // Whether the key was there.

// Pipelines a delete of each key, and returns how many were there.
std::size_t delete_all(Channel& channel, std::span<const std::string> keys,
                       std::chrono::seconds hold_off = {});

// The line that precedes a value. `key` is valid until the channel is next read.
struct ValueHeader {
  std::string_view key;
  std::uint64_t token = 0;  // 0 for a hit.
  std::uint32_t flags = 0;
  std::size_t size = 0;
};

// Reads a VALUE or LVALUE line, or returns none at END.
std::optional<ValueHeader> read_value_header(Channel& channel);

// Reads a line that must start with `expected`, and returns the rest of it.
std::string_view read_expected(Channel& channel, std::string_view expected);

[[noreturn]] void throw_unexpected(std::string_view reply);

}  // namespace memlease::client
