#pragma once

#include <sys/uio.h>

#include <span>
#include <string_view>
#include <vector>

#include "store/store.hpp"

namespace memlease {

// A large value on its way into item memory, which it takes a chunk at a time. It belongs to the
// writer's thread. Unless a KeyHandle stores it, its memory is freed when it ends.
class Upload {
 public:
  Upload(Store& store, Writer& writer, std::uint64_t hash, std::size_t size)
      : store_(store), writer_(writer), hash_(hash), size_(size), missing_(size) {}
  ~Upload();
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;

  // For a value that is still on the network. If it must wait its turn, `waker` is woken later.
  bool admit(Waker& waker, bool has_arrived);
  bool queued() const { return ticket_ && ticket_->lane == UploadQueue::kNoLane; }

  // Takes memory for the next bytes, some way ahead.
  Room extend(Time now);
  // Describes that memory in `pieces`, and returns those that it used.
  std::span<iovec> window(std::span<iovec> pieces) const;
  void advance(std::size_t size);
  // Copies in as many bytes as are missing and it finds room for, and removes them from `bytes`.
  Room write(std::string_view& bytes, Time now);

  std::size_t missing() const { return missing_; }
  Value value() const { return {extents_, size_}; }
  // The chunks now belong to an item. They stay pinned until this ends.
  void hand_over() { owned_ = false; }

 private:
  bool take_hole(std::size_t wanted);
  void add_chunk(char* at, std::size_t size);

  Store& store_;
  Writer& writer_;
  const std::uint64_t hash_;
  const std::size_t size_;
  std::size_t missing_;
  std::size_t ahead_ = 0;  // Taken, and not yet filled.
  std::vector<Extent> extents_;
  std::size_t filling_ = 0;  // The extent where the next byte goes,
  std::size_t filled_ = 0;   // and its place there.
  std::optional<UploadQueue::Ticket> ticket_;
  bool owned_ = true;
};

}  // namespace memlease
