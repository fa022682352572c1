#pragma once

#include <sys/uio.h>

#include <span>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "base/value.hpp"

namespace memlease {

// Replies on their way out: copied bytes, with large values spliced in from pinned item memory.
class Output {
 public:
  std::size_t size() const { return text_.size() + pinned_bytes_; }
  bool empty() const { return size() == 0; }
  std::string_view copied() const { return text_.bytes(); }
  std::size_t heap_bytes() const { return text_.capacity() + splices_.capacity() * sizeof(Splice); }
  bool holds_pins() const { return pinned_bytes_ != 0; }

  // Room for `size` bytes. Write there, then commit the end of what was written.
  char* prepare(std::size_t size) { return text_.prepare(size); }
  void commit(char* end) { text_.commit(end); }
  void append(std::string_view bytes) { text_.append(bytes); }

  static std::size_t room_for(const Value& value) {
    return value.size <= kAlwaysCopied ? value.size : value.bytes.size();
  }
  // Puts `value` at `at`, where `room_for(value)` is prepared. Returns where writing goes on.
  char* put_value(char* at, const Value& value) {
    if (value.extents.empty()) [[likely]]
      return put_bytes(at, value.bytes);
    if (value.size <= kAlwaysCopied) return value.copy_to(at);
    splice(at, value.extents);
    return at;
  }

  // Describes the front of the output in `pieces`. Returns those that it used.
  std::span<iovec> front(std::span<iovec> pieces) const;
  void consume(std::size_t size);

  // Moves what is left into an Output that is no larger than it needs to be.
  Output take_rest();
  // Removes everything, and returns it as one string.
  std::string take_string();

 private:
  // Small segments chunk even these. If they were pinned, a slow reader of them could be cut off.
  static constexpr std::size_t kAlwaysCopied = 4096;

  struct Splice {
    std::size_t position;  // How many copied bytes ever came before it.
    Pin pin;
  };

  void splice(const char* at, std::span<const Extent> extents);

  Buffer text_;
  std::size_t text_consumed_ = 0;
  std::vector<Splice> splices_;
  std::size_t next_splice_ = 0;
  std::size_t splice_consumed_ = 0;  // Of splices_[next_splice_].
  std::size_t pinned_bytes_ = 0;
};

}  // namespace memlease
