#pragma once

#include "rounds.hpp"

namespace memlease::checks {

// Starts a server with random options, and runs random requests on it and on the model.
std::uint64_t play_model_round(std::uint64_t seed, Tally& tally);

}  // namespace memlease::checks
