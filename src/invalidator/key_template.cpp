#include "invalidator/key_template.hpp"

#include <arpa/inet.h>

#include <array>
#include <cctype>
#include <stdexcept>
#include <utility>

#include "invalidator/byte_reader.hpp"
#include "invalidator/text.hpp"
#include "memlease/key.hpp"

namespace memlease::invalidator {
namespace {

using Filter = KeyTemplate::Filter;

Filter parse_filter(const std::string& name) {
  constexpr std::array<std::pair<std::string_view, Filter>, 6> kFilters{{
      {"lower", Filter::kLower},
      {"upper", Filter::kUpper},
      {"hex", Filter::kHex},
      {"url", Filter::kUrl},
      {"uuid", Filter::kUuid},
      {"inet", Filter::kInet},
  }};
  for (const auto& [known, filter] : kFilters) {
    if (name == known) return filter;
  }
  throw std::invalid_argument("'" + name + "' is none of lower, upper, hex, url, uuid and inet");
}

KeyTemplate::Field parse_field(std::string_view text) {
  const auto next_word = [&] {
    const std::string_view word = text.substr(0, text.find(':'));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    return ascii_lower(trimmed(word));
  };
  KeyTemplate::Field field{.column = next_word()};
  if (field.column.empty()) throw std::invalid_argument("braces must hold a column's name");
  while (!text.empty()) field.filters.push_back(parse_filter(next_word()));
  return field;
}

std::string ascii_upper(std::string text) {
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
  }
  return text;
}

std::string percent_encoded(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    const bool unreserved = std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
                            std::string_view("-._~").find(byte) != std::string_view::npos;
    text += unreserved ? std::string(1, byte) : "%" + ascii_upper(hex({&byte, 1}));
  }
  return text;
}

std::string uuid_text(std::string_view bytes) {
  if (bytes.size() != 16) throw Unreadable("the uuid filter needs a value of 16 bytes");
  std::string text = hex(bytes);
  for (const int dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
  return text;
}

std::string inet_text(std::string_view bytes) {
  if (bytes.size() != 4 && bytes.size() != 16) {
    throw Unreadable("the inet filter needs a value of 4 or 16 bytes");
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
  return text.data();
}

std::string filtered(Filter filter, const std::string& value) {
  switch (filter) {
    case Filter::kLower:
      return ascii_lower(value);
    case Filter::kUpper:
      return ascii_upper(value);
    case Filter::kHex:
      return hex(value);
    case Filter::kUrl:
      return percent_encoded(value);
    case Filter::kUuid:
      return uuid_text(value);
    case Filter::kInet:
      return inet_text(value);
  }
  std::abort();
}

}  // namespace

KeyTemplate::KeyTemplate(std::string_view text) {
  while (!text.empty()) {
    std::string& literal = fields_.empty() ? prefix_ : fields_.back().text_after;
    if (text.starts_with("{{") || text.starts_with("}}")) {
      literal += text.front();
      text.remove_prefix(2);
    } else if (text.front() == '{' || text.front() == '}') {
      const std::size_t end = text.find_first_of("{}", 1);
      if (text.front() == '}' || end == std::string_view::npos || text[end] == '{') {
        throw std::invalid_argument("a brace has no partner; write {{ or }} for the character");
      }
      fields_.push_back(parse_field(text.substr(1, end - 1)));
      text.remove_prefix(end + 1);
    } else {
      literal += text.front();
      text.remove_prefix(1);
    }
  }
  std::string shortest = prefix_;
  for (const Field& field : fields_) shortest += "0" + field.text_after;
  if (!is_valid_key(shortest)) {
    throw std::invalid_argument("a key has 1 to 250 bytes, and no space or line break");
  }
}

std::optional<std::string> KeyTemplate::render(const Lookup& lookup) const {
  std::string key = prefix_;
  for (const Field& field : fields_) {
    std::optional<std::string> value = lookup(field.column);
    if (!value) return std::nullopt;
    for (const Filter filter : field.filters) value = filtered(filter, *value);
    key.append(*value).append(field.text_after);
  }
  return key;
}

}  // namespace memlease::invalidator
