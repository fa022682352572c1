#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string_view>

namespace memlease::checks {

// How often each situation came up.
using Tally = std::map<std::string_view, std::uint64_t>;

// Plays one round, which follows from its seed alone, and returns how many operations it ran.
using Round = std::function<std::uint64_t(std::uint64_t seed, Tally& tally)>;

// Plays rounds until they have run `operations`. A round that throws fails the test, with the seed
// that replays it. So does a default run in which one of `situations` never came up.
// MEMLEASE_SEED sets the first seed, and MEMLEASE_OPERATIONS overrides `operations`.
void play_rounds(std::uint64_t operations, std::initializer_list<std::string_view> situations,
                 const Round& round);

}  // namespace memlease::checks
