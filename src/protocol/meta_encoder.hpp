#pragma once

#include "base/output.hpp"
#include "command/command.hpp"

namespace memlease::text {

// Appends the reply to a meta command that did not end in an error.
void encode_meta(const Command& command, const Result& result, Output& output);

}  // namespace memlease::text
