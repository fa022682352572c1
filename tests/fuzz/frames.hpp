#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace memlease::testing {

// Cuts a fuzzer's input into messages, each after two bytes of length. Each gets a block of its
// own, so that a read past its end is caught.
inline std::vector<std::vector<char>> frames(const std::uint8_t* data, std::size_t size) {
  std::vector<std::vector<char>> all;
  while (size >= 2) {
    const std::size_t length = std::min<std::size_t>(data[0] | data[1] << 8, size - 2);
    all.emplace_back(data + 2, data + 2 + length);
    data += 2 + length;
    size -= 2 + length;
  }
  return all;
}

}  // namespace memlease::testing
