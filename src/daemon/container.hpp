#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace memlease {

// What the process's control groups allow it, in version 1 or 2. Empty where they set no limit.
struct ContainerLimits {
  // `root` is the folder that holds `proc` and `sys`.
  static ContainerLimits read(const std::filesystem::path& root = "/");

  std::optional<std::size_t> cores;  // The CPU quota, rounded up.
  std::optional<std::size_t> memory;
};

}  // namespace memlease
