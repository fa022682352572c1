#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/value.hpp"

namespace memlease {

// What a packed value starts with: four bits of dictionary, and the value's own size in four bits
// and then seven to a byte, lowest first. A byte's top bit says that another follows.
struct PackedHeader {
  static constexpr unsigned kDictionaries = 16;  // Number 0 stands for none.
  static constexpr std::size_t kMaxValueSize = std::size_t{4} << 20;
  static constexpr std::size_t kMaxSize = 4;

  // Takes it from the front of `bytes`. Nothing if it is damaged.
  static std::optional<PackedHeader> take(std::string_view& bytes) {
    if (bytes.empty()) return std::nullopt;
    const auto first = static_cast<std::uint8_t>(bytes[0]);
    PackedHeader header{first % kDictionaries, first / kDictionaries};
    for (std::size_t i = 1; i < std::min(bytes.size(), kMaxSize); ++i) {
      const auto next = static_cast<std::uint8_t>(bytes[i]);
      header.value_size |= std::size_t{next & 127U} << (7 * i - 3);
      if (next >= 128) continue;
      bytes.remove_prefix(i + 1);
      return header.value_size <= kMaxValueSize ? std::optional(header) : std::nullopt;
    }
    return std::nullopt;
  }
  static std::optional<PackedHeader> of(const Value& packed) {
    std::string_view front = packed.front();
    return take(front);
  }

  char* put(char* at) const {
    assert(dictionary < kDictionaries && value_size <= kMaxValueSize);
    *at++ = static_cast<char>(dictionary | value_size << 4);
    std::size_t rest = value_size >> 4;
    for (; rest >= 128; rest >>= 7) *at++ = static_cast<char>(rest | 128);
    *at++ = static_cast<char>(rest);
    return at;
  }

  unsigned dictionary;
  std::size_t value_size;
};

}  // namespace memlease
