#include "daemon/container.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

namespace memlease {
namespace {

namespace fs = std::filesystem;

// The folders of the process's group and of those above it, for a controller of version 1 or,
// given no name, for version 2. Where a container has only its own group mounted, that is the
// first.
std::vector<fs::path> groups_of(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders{root / "sys/fs/cgroup" / controller};
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    for (const fs::path& name : fs::path(group).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

// 0 where there is no number, as for "max".
std::int64_t number_in(const fs::path& file) {
  std::int64_t number = 0;
  std::ifstream(file) >> number;
  return number;
}

void tighten(std::optional<std::size_t>& limit, std::int64_t bound) {
  // Version 1 shows no limit as -1, or as nearly the largest number.
  if (bound <= 0 || bound > INT64_MAX / 2) return;
  limit = std::min(limit.value_or(SIZE_MAX), static_cast<std::size_t>(bound));
}

std::int64_t whole_cores(std::int64_t quota, std::int64_t period) {
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

}  // namespace

ContainerLimits ContainerLimits::read(const fs::path& root) {
  ContainerLimits limits;
  for (const fs::path& group : groups_of(root, "")) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    std::ifstream(group / "cpu.max") >> quota >> period;
    tighten(limits.cores, whole_cores(quota, period));
    tighten(limits.memory, number_in(group / "memory.max"));
  }
  for (const fs::path& group : groups_of(root, "cpu")) {
    tighten(limits.cores, whole_cores(number_in(group / "cpu.cfs_quota_us"),
                                      number_in(group / "cpu.cfs_period_us")));
  }
  for (const fs::path& group : groups_of(root, "memory")) {
    tighten(limits.memory, number_in(group / "memory.limit_in_bytes"));
  }
  return limits;
}

}  // namespace memlease
