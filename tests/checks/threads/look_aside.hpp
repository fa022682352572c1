#pragma once

#include "rounds.hpp"

namespace memlease::checks {

// Threads use the cache in front of a pretend database, with lease commands or --auto-lease.
// No reader may see a version older than a delete that was acknowledged before it asked.
std::uint64_t play_look_aside_round(std::uint64_t seed, Tally& tally);

}  // namespace memlease::checks
