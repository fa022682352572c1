#pragma once

#include "daemon/options.hpp"
#include "store/store.hpp"

// Fits the daemon to the limits that its surroundings put on memory.
namespace memlease::memory_fit {

// Has malloc give large freed blocks back, where it would learn to keep megabytes for each thread.
void keep_heap_small();

// Under `ulimit -v` or `-d`, keeps thread stacks and malloc's arenas from using up the limit.
// Call it before any thread is made.
void spare_address_space();

// Throws std::runtime_error if, with the cache mapped, such a limit leaves too little for the rest.
// Otherwise an allocation would fail under load, and end the process.
void require_headroom(const Options& options);

// Logs a warning if a full cache would pass the container's memory limit.
void check_container(const Options& options);

// For -k: locks each page as it is first touched. A failure is only logged.
void lock(Store& store);

}  // namespace memlease::memory_fit
