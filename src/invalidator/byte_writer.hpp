#pragma once

#include <cstdint>
#include <string>

namespace memlease::invalidator {

inline std::string little_endian(std::uint64_t number, std::size_t width) {
  std::string bytes;
  for (; width > 0; --width, number >>= 8) bytes += static_cast<char>(number);
  return bytes;
}

inline std::string big_endian(std::uint64_t number, std::size_t width) {
  const std::string reversed = little_endian(number, width);
  return {reversed.rbegin(), reversed.rend()};
}

}  // namespace memlease::invalidator
