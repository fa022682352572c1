#include "base/mapping.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>

namespace memlease {
namespace {

void* reserve(std::size_t size) {
  return mmap(nullptr, size + Mapping::kHugePage, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

// Room to grow into must not starve the rest of a process whose address space is limited.
std::size_t affordable(std::size_t usable, std::size_t wanted) {
  return std::max(usable, std::min(wanted, soft_limit(RLIMIT_AS).value_or(SIZE_MAX) / 4));
}

}  // namespace

std::optional<std::size_t> soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? std::nullopt : std::optional(limit.rlim_cur);
}

Mapping::Mapping(std::size_t usable, std::size_t reserved)
    : reserved_(affordable(usable, reserved)), mapped_(reserve(reserved_)) {
  if (mapped_ == MAP_FAILED) mapped_ = reserve(reserved_ = usable);
  if (mapped_ != MAP_FAILED) {
    data_ = static_cast<char*>(mapped_) + (-reinterpret_cast<std::uintptr_t>(mapped_) % kHugePage);
    if (extend(usable)) return;
    munmap(mapped_, reserved_ + kHugePage);
  }
  throw std::system_error(errno, std::generic_category(),
                          fmt::format("cannot reserve {} MB of memory", usable >> 20));
}

Mapping::~Mapping() { munmap(mapped_, reserved_ + kHugePage); }

void Mapping::use_huge_pages() { madvise(data_, reserved_, MADV_HUGEPAGE); }

bool Mapping::lock(std::size_t usable) {
  locked_ = mlock2(data_, usable, MLOCK_ONFAULT) == 0;
  return locked_;
}

bool Mapping::extend(std::size_t usable) {
  if (usable > reserved_ || mprotect(data_, usable, PROT_READ | PROT_WRITE) != 0) return false;
  return !locked_ || mlock2(data_, usable, MLOCK_ONFAULT) == 0;
}

void Mapping::release(std::size_t offset, std::size_t size) {
  munlock(data_ + offset, size);  // Locked pages cannot be given back.
  madvise(data_ + offset, size, MADV_DONTNEED);
}

}  // namespace memlease
