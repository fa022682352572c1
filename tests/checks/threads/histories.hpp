#pragma once

#include "rounds.hpp"

namespace memlease::checks {

// Threads read and write a few keys. What they saw of each key must be linearizable.
std::uint64_t play_history_round(std::uint64_t seed, Tally& tally);

}  // namespace memlease::checks
