#pragma once

#include "rounds.hpp"

namespace memlease::checks {

// Many look-aside requests share each connection under --auto-lease, as in Node, and fill in any
// order. No read may see a version from before an acknowledged delete, or wait behind another.
std::uint64_t play_shared_connections_round(std::uint64_t seed, Tally& tally);

}  // namespace memlease::checks
