#pragma once

#include "engine/cache.hpp"

// Each throws a Violation. No other thread may use the cache, and no upload may be under way.
namespace memlease::checks {

// The segments' and the shards' counts, and the index, agree with a walk over the items.
void audit_books(Cache& cache);

// With every connection closed, nothing that one held is left: no pin, waiter, upload or copy.
void audit_released(Cache& cache);

}  // namespace memlease::checks
