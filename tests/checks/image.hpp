#pragma once

#include <string>
#include <string_view>

#include "engine/snapshot.hpp"

// Snapshots that are kept in a string.
namespace memlease::checks {

inline std::string save_image(Executor& executor) {
  std::string image;
  snapshot::save(executor, [&](std::string_view bytes) { image += bytes; });
  return image;
}

// Returns false if the loader rejects it.
inline bool load_image(Executor& executor, std::string_view image) {
  const auto read = [&](std::span<char> into) {
    if (image.size() < into.size()) return false;
    image.remove_prefix(image.copy(into.data(), into.size()));
    return true;
  };
  try {
    snapshot::load(executor, read, Duration::max());
    return true;
  } catch (const snapshot::Rejected&) {
    return false;
  }
}

}  // namespace memlease::checks
