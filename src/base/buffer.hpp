#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

#include "base/bytes.hpp"

namespace memlease {

// A queue of bytes. Unlike std::string it does not clear the room that it hands out.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(start_); }

  std::string_view bytes() const { return {front_, back_}; }
  std::size_t size() const { return static_cast<std::size_t>(back_ - front_); }
  bool empty() const { return front_ == back_; }
  std::size_t capacity() const { return static_cast<std::size_t>(limit_ - start_); }

  // Room for `size` bytes at the back. Write there, then commit the end of what was written.
  char* prepare(std::size_t size) {
    if (static_cast<std::size_t>(limit_ - back_) < size) [[unlikely]]
      grow(size);
    return back_;
  }
  void commit(char* end) { back_ = end; }
  void append(std::string_view more) { commit(put_bytes(prepare(more.size()), more)); }

  void consume(std::size_t size) {
    front_ += size;
    if (empty()) clear();
  }
  void clear() { front_ = back_ = start_; }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(front_, other.front_);
    std::swap(back_, other.back_);
    std::swap(limit_, other.limit_);
  }

  [[gnu::noinline]] void grow(std::size_t more) {
    const std::size_t kept = size();
    back_ = put_bytes(start_, bytes());
    front_ = start_;
    const std::size_t wanted = kept + std::max(more, kept / 2);
    if (wanted <= capacity()) return;
    void* grown = std::realloc(start_, wanted);
    if (grown == nullptr) throw std::bad_alloc();
    front_ = start_ = static_cast<char*>(grown);
    back_ = start_ + kept;
    limit_ = start_ + wanted;
  }

  char* start_ = nullptr;
  char* front_ = nullptr;
  char* back_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace memlease
