#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace memlease {

inline constexpr std::size_t kMaxKeyBytes = 250;

// Whether the text protocol can carry `key`: 1 to 250 bytes, with no space, CR, LF or NUL.
bool is_valid_key(std::string_view key);

// Throws std::invalid_argument for any other key, as every call that takes a key does before it
// sends a byte.
void check_key(std::string_view key);

// `bytes` as printable ASCII, safe for a log or a terminal. A backslash is doubled, and any byte
// outside 0x20 to 0x7e becomes \xNN.
std::string printable(std::string_view bytes);

// Undoes the percent-encoding in which servers list keys. A stray % is kept.
std::string percent_decode(std::string_view text);

}  // namespace memlease
