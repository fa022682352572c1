#pragma once

#include <cstdint>
#include <string_view>

#include "invalidator/errors.hpp"

namespace memlease::invalidator {

// Takes the fields of a logged event from the front. Throws Unreadable past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) throw Unreadable("the event is shorter than its contents");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t little_endian(std::size_t width) {
    const std::string_view taken = bytes(width);
    std::uint64_t number = 0;
    while (width > 0) number = number << 8 | static_cast<unsigned char>(taken[--width]);
    return number;
  }

  std::uint64_t big_endian(std::size_t width) {
    std::uint64_t number = 0;
    for (const unsigned char byte : bytes(width)) number = number << 8 | byte;
    return number;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(bytes(1).front()); }

  // Text that ends with a NUL.
  std::string_view c_string() {
    const std::string_view text = bytes(rest_.find('\0'));
    bytes(1);
    return text;
  }

  // The binary log's length-encoded integer, and a string that starts with one.
  std::uint64_t packed_number() {
    const std::uint64_t first = little_endian(1);
    if (first < 252) return first;
    return little_endian(first == 254 ? 8 : first - 250);
  }
  std::string_view packed_string() { return bytes(packed_number()); }

 private:
  std::string_view rest_;
};

}  // namespace memlease::invalidator
