#pragma once

#include <string_view>

#include "protocol/batch.hpp"

namespace memlease::binary {

// Has the interface of text::Parser, and needs no state.
class Parser {
 public:
  static constexpr std::string_view kBodyEnd{};

  static bool recognizes(char first_byte);

  static std::size_t parse(std::string_view input, const ParseLimits& limits, Batch& batch);
  static void rewind_to_after(const Command& /*command*/) {}
};

}  // namespace memlease::binary
