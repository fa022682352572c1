#pragma once

#include <cstddef>
#include <span>
#include <string_view>

// The FastLZ format, which is php-memcached's default. No distribution packages a library for it.
namespace memlease::php::fastlz {

// Returns the size written, or 0 if the result does not fit in `output`.
std::size_t compress(std::string_view input, std::span<char> output);

// Returns whether `input` is well formed, and fills `output` exactly.
bool decompress(std::string_view input, std::span<char> output);

}  // namespace memlease::php::fastlz
