#pragma once

#include <algorithm>

#include "memlease/encoding.hpp"

namespace memlease {

// Whether `bytes` could stand as one word in a line of printable ASCII.
inline bool is_printable_word(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) { return byte > ' ' && byte <= '~'; });
}

// `bytes` as they are if they could, and percent-encoded if not.
inline std::string as_word(std::string_view bytes) {
  return is_printable_word(bytes) ? std::string(bytes) : percent_encode(bytes);
}

}  // namespace memlease
