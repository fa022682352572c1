#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace memlease::invalidator {

// What must leave the caches.
struct Invalidations {
  using Prefixes = std::set<std::string, std::less<>>;

  std::vector<std::string> keys;  // Of any bytes, as a binary client can store.
  Prefixes prefixes;              // The empty prefix stands for a flush.

  std::size_t size() const { return keys.size() + prefixes.size(); }
  bool empty() const { return size() == 0; }

  void absorb(Invalidations more);
  void drop_repeats();

  // Replaces each key and prefix by the longest of `wider` that it starts with, if there is one.
  void widen_to(const Prefixes& wider);
};

// All of `key` before the first byte that the text protocol cannot carry.
inline std::string_view legal_start(std::string_view key) {
  return key.substr(0, key.find_first_of(std::string_view(" \r\n\0", 4)));
}

// The longest of `prefixes` that `key` starts with; null if there is none.
const std::string* longest_prefix(const Invalidations::Prefixes& prefixes, std::string_view key);

}  // namespace memlease::invalidator
