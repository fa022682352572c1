#pragma once

#include "base/output.hpp"
#include "command/command.hpp"

namespace memlease::text {

// Appends the reply to a classic, meta or lease command.
void encode(const Command& command, const Result& result, Output& output);

}  // namespace memlease::text
