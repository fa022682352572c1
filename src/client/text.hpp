// Small helpers for reading protocol lines and configuration.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace memlease::client {

// The number that all of `text` spells, if it fits.
template <typename Number>
std::optional<Number> to_number(std::string_view text, int base = 10) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

// Removes the first word of `line`, with the space after it, and returns that word.
inline std::string_view take_word(std::string_view& line) {
  const std::size_t space = line.find(' ');
  const std::string_view word = line.substr(0, space);
  line.remove_prefix(space == std::string_view::npos ? line.size() : space + 1);
  return word;
}

// The start of someone else's text, in quotes, for a message.
std::string quote(std::string_view text);

}  // namespace memlease::client
