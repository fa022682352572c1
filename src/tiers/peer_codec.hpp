#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The client's side of the two meta commands that a warm-up sends to its peer.
namespace memlease::peer {

// Nothing if the key cannot be written in the text protocol.
std::optional<std::string> fetch_line(std::string_view key);
std::optional<std::string> delete_line(std::string_view key);

struct Reply {
  enum Kind { kIncomplete, kBad, kDeleted, kMiss, kValue };

  Kind kind = kIncomplete;
  std::size_t size = 0;  // Of the whole reply. For a miss, that may go beyond the input.
  std::string_view value;
  std::uint32_t flags = 0;
  std::int64_t seconds_left = -1;
};

// A placeholder, an invalid item, or a value above `max_value_size` is a miss.
Reply parse_reply(std::string_view input, std::size_t max_value_size);

}  // namespace memlease::peer
