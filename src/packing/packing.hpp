#pragma once

#include <atomic>

#include "base/counter.hpp"
#include "packing/dictionaries.hpp"

namespace memlease {

// What the packer and the threads that unpack have in common.
struct Packing {
  // A value up to this size is copied into a reply. A larger one is unpacked into item memory.
  static constexpr std::size_t kLongestCopied = 16 * 1024;

  Packing(Store& store, std::size_t readers) : dictionaries(store, readers) {}

  Dictionaries dictionaries;
  std::atomic<bool> has_room_for_hot = true;  // Off while unpacked hot items fill their share.
  alignas(64) Counter cpu_microseconds;
};

}  // namespace memlease
