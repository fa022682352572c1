// php-memcached's compressed values: the whole size in four bytes, and then the compressed bytes.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine.hpp"

namespace memlease::php::compression {

// The bits of an item's flags.
inline constexpr std::uint32_t kCompressed = 1 << 4;
inline constexpr std::uint32_t kZlib = kCompressed | 1 << 5;
inline constexpr std::uint32_t kFastlz = kCompressed | 1 << 6;
inline constexpr std::uint32_t kZstd = kCompressed | 1 << 7;

// A string in kFastlz, or undefined if php-memcached's defaults would not think it worth it.
Zval compress(std::string_view bytes);

// A string, or undefined if `method` is unknown or the bytes do not fit it.
Zval expand(std::uint32_t method, std::string_view stored);

}  // namespace memlease::php::compression
