#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/cache.hpp"
#include "session/task.hpp"

// The commands that go through every item. A key that is there throughout is seen exactly once.
namespace memlease::scans {

enum class Listing { kMetadump, kMgdump, kCachedump };

// `limit` is the most keys to list.
std::unique_ptr<Task> list_keys(Cache& cache, Listing listing, std::uint64_t limit);

// Counts the items by size, and writes no reply but by `finish`.
std::unique_ptr<Task> count_sizes(Cache& cache, std::function<void(const Report&, Output&)> finish);

}  // namespace memlease::scans
