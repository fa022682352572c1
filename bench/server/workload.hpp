#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <memory>
#include <string>

#include "rig.hpp"

namespace memlease::bench {

inline constexpr std::size_t kKeys = 1'000'000;
inline constexpr std::size_t kDepth = 32;
inline constexpr std::string_view kValue = "a value of just thirty-two bytes";

enum class Spelling { kText, kMeta, kBinary };

// 20 bytes.
std::string key_for(std::uint64_t id);
std::string get_request(Spelling spelling, std::string_view key);
std::string set_request(Spelling spelling, std::string_view key);
// kDepth requests for random keys, a tenth of them sets.
std::vector<std::string> pipelines(Spelling spelling, std::uint64_t seed);

// A cache for two threads that holds the first kKeys keys, made once.
testing::Rig& full_rig();

}  // namespace memlease::bench
