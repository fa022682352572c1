#pragma once

#include <cstddef>

namespace memlease {

// Zeroed memory that becomes resident only as it is touched. Its address never changes.
class Mapping {
 public:
  static constexpr std::size_t kHugePage = std::size_t{2} << 20;

  // Reserves `reserved` bytes of address space, or just `usable` where the process may not have
  // that many. Throws std::system_error if even that fails.
  Mapping(std::size_t usable, std::size_t reserved);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  char* data() const { return data_; }
  std::size_t reserved() const { return reserved_; }

  void use_huge_pages();
  // Makes the first `usable` bytes usable. Returns false if they cannot be had.
  bool extend(std::size_t usable);
  // Gives a page-aligned range back to the system. It reads as zeros afterwards.
  void release(std::size_t offset, std::size_t size);

 private:
  void* mapped_;
  char* data_;
  std::size_t reserved_;
};

}  // namespace memlease
