#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace memlease::client {

// Received bytes. Those that were read keep their offsets until forget_read() or clear().
class Inbox {
 public:
  std::size_t capacity() const { return capacity_; }
  std::size_t size() const { return end_; }
  std::size_t read_offset() const { return begin_; }

  std::string_view at(std::size_t offset, std::size_t size) const {
    assert(offset + size <= end_);
    return {bytes_.get() + offset, size};
  }

  std::string_view unread() const { return at(begin_, end_ - begin_); }

  void consume(std::size_t count) {
    assert(count <= end_ - begin_);
    begin_ += count;
  }

  // Room for at least `count` more bytes. Making it may move those that are there.
  std::span<char> space(std::size_t count) {
    if (capacity_ - end_ < count) {
      const std::size_t capacity = std::max(2 * capacity_, end_ + count);
      auto bytes = std::make_unique_for_overwrite<char[]>(capacity);
      std::copy_n(bytes_.get(), end_, bytes.get());
      bytes_ = std::move(bytes);
      capacity_ = capacity;
    }
    return {bytes_.get() + end_, capacity_ - end_};
  }

  void commit(std::size_t count) {
    assert(count <= capacity_ - end_);
    end_ += count;
  }

  void append(std::string_view bytes) {
    std::ranges::copy(bytes, space(bytes.size()).begin());
    commit(bytes.size());
  }

  void forget_read() {
    if (begin_ == 0) return;
    std::memmove(bytes_.get(), bytes_.get() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }

  void forget_unread() { end_ = begin_; }
  void clear() { begin_ = end_ = 0; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace memlease::client
