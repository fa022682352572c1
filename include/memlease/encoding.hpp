// Bytes as text, in the ways that the servers write keys.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace memlease {

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// Writes each byte but letters, digits and "-._~" as %XX.
std::string percent_encode(std::string_view bytes);

}  // namespace memlease
