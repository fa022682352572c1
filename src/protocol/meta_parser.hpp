#pragma once

#include "base/words.hpp"
#include "protocol/batch.hpp"

namespace memlease::text {

// Parses what follows the name of a meta command, whose verb is set. Returns whether a value
// follows.
bool parse_meta(Words& words, Command& command, Batch& batch);

}  // namespace memlease::text
