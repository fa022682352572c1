#pragma once

#include "engine/workspace.hpp"

// Brings items from the lower tiers into memory, where the ordinary rules apply to them.
namespace memlease::lower_tiers {

// Fetches the missing keys of the commands at the front, all at once, and waits for them.
Pause bring_in(Workspace& work, const Request& request);

// Ends a fetch. Returns whether it kept a value.
bool arrive(Workspace& work, std::string_view key_text, const std::optional<Fetched>& fetched);

}  // namespace memlease::lower_tiers
