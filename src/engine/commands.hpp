#pragma once

#include "engine/workspace.hpp"

// The commands on one key. Each either answers its request, or pauses it having answered nothing.
namespace memlease::commands {

// get.cpp: also touch, and the meta get.
Pause get(Workspace& work, const Request& request);
Pause inspect(Workspace& work, const Request& request);
// leased_get.cpp: reads that take leases, and wait for them.
Pause lease_get(Workspace& work, const Request& request);
Pause lease_wait(Workspace& work, const Request& request);
Pause auto_leased_get(Workspace& work, const Request& request, AutoPatterns::Pattern& pattern);

Pause put(Workspace& work, const Request& request);
// Answers a put or an arithmetic that cannot be carried out.
Pause refuse_write(Workspace& work, const Request& request, Status reason);
Pause remove(Workspace& work, const Request& request);
Pause arithmetic(Workspace& work, const Request& request);

}  // namespace memlease::commands
