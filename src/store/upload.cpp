#include "store/upload.hpp"

namespace memlease {

Upload::~Upload() {
  if (owned_) store_.table_.note_holes(extents_, writer_.holes);
  for (const Extent& extent : extents_) {
    if (owned_) store_.table_.destroy_record(Chunk::of(extent), false);
    extent.unpin();
  }
  if (ticket_) store_.uploads_.leave(*ticket_);
}

bool Upload::admit(Waker& waker, bool has_arrived) {
  if (!ticket_) ticket_.emplace(size_, waker);
  return store_.uploads_.admit(*ticket_, has_arrived, store_.memory_limit());
}

Room Upload::extend(Time now) {
  constexpr std::size_t kAhead = 256 * 1024;
  constexpr std::size_t kMinChunkData = 512;
  const std::size_t max_data = store_.table_.geometry.max_chunk_size() - sizeof(Chunk);
  while (ahead_ < std::min(missing_, kAhead)) {
    const std::size_t wanted = missing_ - ahead_;
    if (take_hole(wanted)) continue;
    if (const Writer::Space space = writer_.take(sizeof(Chunk) + std::min(wanted, kMinChunkData),
                                                 sizeof(Chunk) + std::min(wanted, max_data))) {
      add_chunk(space.at, space.size);
      ++space.segment->pins;  // Before it can be sealed, so that no cleaner moves the chunk.
    } else if (const Room room = store_.make_room(writer_, hash_, now); room != Room::kMade) {
      return room;
    }
  }
  return Room::kMade;
}

void Upload::add_chunk(char* at, std::size_t size) {
  Chunk& chunk = Chunk::create(at, size - sizeof(Chunk), hash_);
  ahead_ += extents_.emplace_back(store_.table_.extent_of(chunk)).size;
}

bool Upload::take_hole(std::size_t wanted) {
  constexpr std::size_t kMaxPinnedHoles = 16;
  ItemTable& table = store_.table_;
  if (wanted < table.geometry.min_hole_size()) return false;
  std::vector<Hole>& holes = writer_.holes;
  // The latest are the likeliest to be there still. Those that are pinned stay for later.
  for (std::size_t pinned = 0; pinned < std::min(holes.size(), kMaxPinnedHoles);) {
    const auto place = holes.end() - static_cast<std::ptrdiff_t>(pinned + 1);
    const Hole hole = *place;
    // What is left over must have room for a header of its own.
    std::size_t size = std::min<std::size_t>(hole.size, sizeof(Chunk) + wanted);
    if (size != hole.size) size = std::min(size, hole.size - sizeof(Chunk));
    const auto own_pins =
        std::ranges::count(extents_, &table.segments.containing(hole.ref).pins, &Extent::pins);
    const auto fill = [&] {
      char* const at = table.memory.data() + hole.ref;
      add_chunk(at, size);
      if (size != hole.size) Chunk::create_filler(at + size, hole.size - size);
      return size;
    };
    const auto outcome = table.segments.refill(hole, static_cast<std::size_t>(own_pins), fill);
    if (outcome == SegmentPool::Refill::kPinned) {
      ++pinned;
      continue;
    }
    holes.erase(place);
    if (outcome == SegmentPool::Refill::kFilled) return true;
  }
  return false;
}

std::span<iovec> Upload::window(std::span<iovec> pieces) const {
  const std::size_t count = std::min(pieces.size(), extents_.size() - filling_);
  for (std::size_t i = 0; i < count; ++i) {
    const Extent& extent = extents_[filling_ + i];
    const std::size_t filled = i == 0 ? filled_ : 0;
    pieces[i] = {extent.data + filled, extent.size - filled};
  }
  return pieces.first(count);
}

void Upload::advance(std::size_t size) {
  assert(size <= ahead_);
  missing_ -= size;
  ahead_ -= size;
  filled_ += size;
  while (filling_ < extents_.size() && filled_ >= extents_[filling_].size) {
    filled_ -= extents_[filling_++].size;
  }
}

Room Upload::write(std::string_view& bytes, Time now) {
  while (missing_ != 0 && !bytes.empty()) {
    if (const Room room = extend(now); room != Room::kMade) return room;
    const Extent& extent = extents_[filling_];
    const std::size_t size = bytes.copy(extent.data + filled_, extent.size - filled_);
    bytes.remove_prefix(size);
    advance(size);
  }
  return Room::kMade;
}

}  // namespace memlease
