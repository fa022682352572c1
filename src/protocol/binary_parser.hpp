#pragma once

#include <string_view>

#include "protocol/batch.hpp"

namespace memlease::binary {

bool recognizes(char first_byte);

std::size_t parse(std::string_view input, const ParseLimits& limits, Batch& batch);

}  // namespace memlease::binary
