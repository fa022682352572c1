#pragma once

#include "base/output.hpp"
#include "command/command.hpp"

namespace memlease::binary {

// Appends the reply to a binary request.
void encode(const Command& command, const Result& result, Output& output);

}  // namespace memlease::binary
