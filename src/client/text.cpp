#include "text.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "memlease/key.hpp"

namespace memlease {
namespace {

// False only if no byte is a space or below one. It looks at eight at a time.
bool may_have_blanks(std::string_view text) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  if (text.size() < sizeof kEachByte) return true;
  const auto borrows_at = [text](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + offset, sizeof word);
    return (word - kEachByte * (' ' + 1)) & ~word;
  };
  const std::size_t last = text.size() - sizeof kEachByte;
  std::uint64_t borrows = borrows_at(last);
  for (std::size_t offset = 0; offset < last; offset += sizeof kEachByte) {
    borrows |= borrows_at(offset);
  }
  return (borrows & kEachByte * 0x80) != 0;
}

}  // namespace

bool is_valid_key(std::string_view key) {
  if (key.empty() || key.size() > kMaxKeyBytes) return false;
  return !may_have_blanks(key) || std::ranges::none_of(key, [](char c) {
    return c == ' ' || c == '\r' || c == '\n' || c == '\0';
  });
}

void check_key(std::string_view key) {
  if (is_valid_key(key)) return;
  throw std::invalid_argument("bad key " + client::quote(key) +
                              ": a key has 1 to 250 bytes, and no space, CR, LF or NUL");
}

std::string printable(std::string_view bytes) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\\') {
      text += "\\\\";
    } else if (byte < 0x20 || byte > 0x7e) {
      text += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    } else {
      text += c;
    }
  }
  return text;
}

std::string percent_decode(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const auto byte = text[0] == '%' && text.size() >= 3
                          ? client::to_number<unsigned char>(text.substr(1, 2), 16)
                          : std::nullopt;
    bytes += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 3 : 1);
  }
  return bytes;
}

namespace client {

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 80;
  return '"' + printable(text.substr(0, kShown)) + (text.size() > kShown ? "\"..." : "\"");
}

}  // namespace client
}  // namespace memlease
