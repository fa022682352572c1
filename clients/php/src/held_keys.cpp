#include "held_keys.hpp"

#include <algorithm>
#include <set>

namespace memlease::php {
namespace {

thread_local std::multiset<std::string, std::less<>> held;

}  // namespace

HeldKeys::HeldKeys(std::span<const std::string_view> keys) : keys_(keys.begin(), keys.end()) {
  held.insert(keys_.begin(), keys_.end());
}

HeldKeys::~HeldKeys() {
  for (const std::string& key : keys_) {
    if (const auto found = held.find(key); found != held.end()) held.erase(found);
  }
}

Wait HeldKeys::wait_for(std::span<const std::string_view> keys) {
  const auto is_held = [](std::string_view key) { return held.contains(key); };
  return !held.empty() && std::ranges::any_of(keys, is_held) ? Wait::kNever : Wait::kYes;
}

void HeldKeys::forget_all() { held.clear(); }

}  // namespace memlease::php
