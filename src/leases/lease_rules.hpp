#pragma once

#include <cstddef>

#include "base/clock.hpp"

namespace memlease {

struct LeaseRules {
  Duration timeout = std::chrono::seconds(10);
  std::size_t max_fills = 2;
};

}  // namespace memlease
