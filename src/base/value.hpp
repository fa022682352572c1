#pragma once

#include <atomic>
#include <cassert>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "base/bytes.hpp"

namespace memlease {

// A piece of a large value, in item memory. That memory is not reused while `*pins` is above zero.
struct Extent {
  char* data;
  std::uint32_t size;
  std::atomic<std::uint32_t>* pins;

  std::string_view bytes() const { return {data, size}; }
  void unpin() const {
    [[maybe_unused]] const std::uint32_t before = (*pins)--;
    assert(before != 0);
  }
};

// Keeps an extent's bytes in place. Make it under the item's lock, or from an extent that is
// pinned.
class Pin {
 public:
  explicit Pin(const Extent& extent) : extent_(extent) { ++*extent_.pins; }
  Pin(Pin&& other) noexcept : extent_(std::exchange(other.extent_, {})) {}
  Pin& operator=(Pin&& other) noexcept {
    std::swap(extent_, other.extent_);
    return *this;
  }
  ~Pin() {
    if (extent_.pins != nullptr) extent_.unpin();
  }

  const Extent& extent() const { return extent_; }

 private:
  Extent extent_;
};

// A view of a value: `bytes` if it is small, `extents` if it is large.
struct Value {
  Value() = default;
  explicit Value(std::string_view small) : bytes(small), size(small.size()) {}
  Value(std::span<const Extent> pieces, std::size_t total) : extents(pieces), size(total) {}

  // Its first piece.
  std::string_view front() const { return extents.empty() ? bytes : extents.front().bytes(); }
  // `to` has room for it. Returns the end of the copy.
  char* copy_to(char* to) const {
    to = put_bytes(to, bytes);
    for (const Extent& extent : extents) to = put_bytes(to, extent.bytes());
    return to;
  }
  bool equals(std::string_view other) const {
    if (size != other.size() || !other.starts_with(bytes)) return false;
    for (const Extent& extent : extents) {
      if (!other.starts_with(extent.bytes())) return false;
      other.remove_prefix(extent.size);
    }
    return true;
  }

  std::string_view bytes;
  std::span<const Extent> extents;
  std::size_t size = 0;
};

}  // namespace memlease
