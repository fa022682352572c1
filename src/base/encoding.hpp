#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace memlease {

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// Writes each byte but letters, digits and "-._~" as %XX, as memcached does for keys in listings.
std::string percent_encode(std::string_view bytes);

// Whether `bytes` could stand as one word in a line of printable ASCII.
bool is_printable_word(std::string_view bytes);

// `bytes` as they are if they could, and percent-encoded if not.
inline std::string as_word(std::string_view bytes) {
  return is_printable_word(bytes) ? std::string(bytes) : percent_encode(bytes);
}

}  // namespace memlease
