#pragma once

#include <cstddef>
#include <optional>

namespace memlease {

// The process's limit on an RLIMIT_ resource, if it has one.
std::optional<std::size_t> soft_limit(int resource);

// Zeroed memory that becomes resident only as it is touched. Its address never changes.
class Mapping {
 public:
  static constexpr std::size_t kHugePage = std::size_t{2} << 20;

  // Reserves `reserved` bytes of address space, or fewer, down to `usable`, where the process is
  // short of it. Throws std::system_error if even that fails.
  Mapping(std::size_t usable, std::size_t reserved);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  char* data() const { return data_; }
  std::size_t reserved() const { return reserved_; }

  void use_huge_pages();
  // Keeps the first `usable` bytes from being swapped out, and later those that extend() adds.
  // If it fails, errno says why.
  bool lock(std::size_t usable);
  // Makes the first `usable` bytes usable. Returns false if they cannot be had.
  bool extend(std::size_t usable);
  // Gives a page-aligned range back to the system. It reads as zeros afterwards.
  void release(std::size_t offset, std::size_t size);

 private:
  std::size_t reserved_;
  void* mapped_;
  char* data_;
  bool locked_ = false;
};

}  // namespace memlease
