// The text protocol, as a client speaks it. Keys must have been checked, unless a call says
// otherwise. A reply that does not fit the request throws ServerError.
#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "channel.hpp"
#include "memlease/item.hpp"

namespace memlease::client {

// The lease token that means "someone else is filling". Greater ones are grants.
inline constexpr std::uint64_t kHotMissToken = 1;

// An exptime that has passed. A `lease-set` with it gives its lease back.
inline constexpr std::int64_t kExpired = -1;

// Writes the line "<verb> <key> <number>...".
template <typename... Numbers>
void write_command(Channel& channel, std::string_view verb, std::string_view key,
                   Numbers... numbers) {
  constexpr std::size_t kMostDigits = 20;
  std::array<char, sizeof...(numbers) * (1 + kMostDigits) + 2> tail;
  char* end = tail.data();
  ((*end = ' ', end = std::to_chars(end + 1, end + 1 + kMostDigits, numbers).ptr), ...);
  *end++ = '\r';
  *end++ = '\n';
  std::string& output = channel.output();
  output.append(verb).push_back(' ');
  output.append(key).append(tail.data(), end - tail.data());
}

enum class Verb { kSet, kAdd, kReplace, kCas, kLeaseSet };

struct Storage {
  static Storage of(Verb verb, const Write& write, std::uint64_t token = 0) {
    return {verb, write.key, write.value, write.flags, write.expiry.exptime(), token};
  }

  Verb verb = Verb::kSet;
  std::string_view key;
  std::string_view value;  // Must last until the channel is flushed.
  std::uint32_t flags = 0;
  std::int64_t exptime = 0;
  std::uint64_t token = 0;  // Of a lease, or a CAS.
};

void write_storage(Channel& channel, const Storage& storage);

// Returns the server's words if it did not store the value. The stream is still in step.
std::optional<std::string> read_storage_refusal(Channel& channel);

enum class Deletion {
  kFound,
  kNotFound,
  kHoldOffNotKept,  // The key is gone. The server does not say whether it was there.
};

void write_delete(Channel& channel, std::string_view key, std::chrono::seconds hold_off = {});
Deletion read_deleted(Channel& channel);

struct Deletions {
  std::size_t found = 0;
  std::size_t hold_offs_not_kept = 0;
};

// Pipelines a delete of each key. Keys may hold any bytes, but only valid ones get the hold-off.
Deletions delete_all(Channel& channel, std::span<const std::string> keys,
                     std::chrono::seconds hold_off = {});

// The line that precedes a value. `key` is a part of that line.
struct ValueHeader {
  std::string_view key;
  std::uint64_t token = 0;  // 0 for a hit.
  std::uint32_t flags = 0;
  std::size_t size = 0;
  std::uint64_t cas = 0;
};

// Reads a VALUE or LVALUE line.
ValueHeader parse_value_header(std::string_view line, bool with_cas = false);

// Reads a line that must start with `expected`, and returns the rest of it.
std::string_view read_expected(Channel& channel, std::string_view expected);

[[noreturn]] void throw_unexpected(std::string_view reply);

}  // namespace memlease::client
