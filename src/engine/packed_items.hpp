#pragma once

#include "engine/workspace.hpp"

// Hides from commands and replies that an item may be packed. Call these with no key locked.
namespace memlease::packed_items {

// Unpacks the result that Workspace::deliver() held back, and gives it to `reply`.
void send_held(Workspace& work, const Command& command, Reply reply);

// Stores the key's item unpacked, for a write that builds on its value.
Room unpack(Workspace& work, const Command& command);

}  // namespace memlease::packed_items
