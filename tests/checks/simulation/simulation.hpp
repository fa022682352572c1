#pragma once

#include "rounds.hpp"

namespace memlease::checks {

// Runs pipelines on many connections to one small server, and breaks them off at random. Each reply
// must be in step, whole and new enough. In the end all are answered, and nothing has leaked.
std::uint64_t play_simulation_round(std::uint64_t seed, Tally& tally);

}  // namespace memlease::checks
