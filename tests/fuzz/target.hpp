#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "rig.hpp"

namespace memlease::fuzz {

// Removes the first byte of `input`. An empty input gives 0.
unsigned take_byte(std::string_view& input);

// A small server for one input. Each bit of `features` turns an option on.
class Target : public testing::Rig {
 public:
  explicit Target(unsigned features, Duration unix_start = ManualClock().unix_now());

  // Stores items of each kind and size under the keys "a" to "f", and a bystander.
  void populate();
  // Packs the long value under "c", and one under "g" that it stores.
  void pack_some();
  // Call these with every connection closed. They throw if something leaked, or was damaged.
  void audit_memory();
  // Also checks the bystander, and that leases end.
  void audit();
};

// Each fuzzer defines this.
void run(std::string_view input);

}  // namespace memlease::fuzz
