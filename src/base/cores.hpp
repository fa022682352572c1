#pragma once

#include <sched.h>

#include <cstddef>

namespace memlease {

inline std::size_t usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0
             ? static_cast<std::size_t>(CPU_COUNT(&cores))
             : 1;
}

}  // namespace memlease
