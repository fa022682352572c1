#pragma once

#include <set>
#include <string>
#include <vector>

namespace memlease::invalidator {

// What must leave the caches.
struct Invalidations {
  std::vector<std::string> keys;
  std::set<std::string> prefixes;  // The empty prefix stands for a flush.

  bool empty() const { return keys.empty() && prefixes.empty(); }
};

}  // namespace memlease::invalidator
