#include "invalidator/invalidations.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace memlease::invalidator {

void Invalidations::absorb(Invalidations more) {
  if (keys.empty()) {
    keys = std::move(more.keys);
  } else {
    std::ranges::move(more.keys, std::back_inserter(keys));
  }
  prefixes.merge(more.prefixes);
}

void Invalidations::drop_repeats() {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

void Invalidations::widen_to(const Prefixes& wider) {
  Invalidations widened;
  for (const std::string& prefix : prefixes) {
    const std::string* cover = longest_prefix(wider, prefix);
    widened.prefixes.insert(cover != nullptr ? *cover : prefix);
  }
  for (std::string& key : keys) {
    if (const std::string* cover = longest_prefix(wider, key)) {
      widened.prefixes.insert(*cover);
    } else {
      widened.keys.push_back(std::move(key));
    }
  }
  *this = std::move(widened);
}

// A prefix of `key` is also a prefix of all that sorts between the two.
const std::string* longest_prefix(const Invalidations::Prefixes& prefixes, std::string_view key) {
  while (true) {
    const auto after = prefixes.upper_bound(key);
    if (after == prefixes.begin()) return nullptr;
    const std::string& before = *std::prev(after);
    if (key.starts_with(before)) return &before;
    key = {key.begin(), std::ranges::mismatch(key, before).in1};
  }
}

}  // namespace memlease::invalidator
