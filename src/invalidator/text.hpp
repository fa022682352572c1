#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace memlease::invalidator {

bool is_ascii(std::string_view text);
std::string ascii_lower(std::string_view text);
std::string ascii_upper(std::string_view text);
std::string_view trimmed(std::string_view text);

std::string hex(std::string_view bytes);

// None unless `digits` is pairs of hexadecimal digits.
std::optional<std::string> from_hex(std::string_view digits);

// 16 bytes as 123e4567-e89b-12d3-a456-426655440000.
std::string uuid_text(std::string_view bytes);

// None unless all of `digits` is a number.
std::optional<std::uint64_t> to_number(std::string_view digits, int base = 10);

// Takes all up to the next `separator`, and drops that too.
std::string_view take_until(std::string_view& text, char separator);

bool lists(std::string_view comma_separated, std::string_view name);

}  // namespace memlease::invalidator
