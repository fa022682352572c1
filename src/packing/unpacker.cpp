#include "packing/unpacker.hpp"

namespace memlease {

void Unpacker::hold(const Value& packed) {
  assert(!holding());
  reader_.number.store(PackedHeader::of(packed)->dictionary, std::memory_order_release);
  packed_.commit(packed.copy_to(packed_.prepare(packed.size)));
}

std::optional<std::string_view> Unpacker::unpack() {
  if (!decoder_) decoder_.emplace();
  const Dictionary* dictionary = dictionaries_.at(reader_.number.load(std::memory_order_relaxed));
  if (!decoder_->unpack(packed_.bytes(), dictionary, value_)) return std::nullopt;
  return value_.bytes();
}

void Unpacker::release() {
  constexpr std::size_t kKeptRoom = 128 * 1024;
  reader_.number.store(Dictionaries::kNone, std::memory_order_release);
  packed_.clear();
  if (packed_.capacity() > kKeptRoom) packed_ = Buffer();
  if (value_.capacity() > kKeptRoom) value_ = Buffer();
  charge_.set(packed_.capacity() + value_.capacity() + (decoder_ ? decoder_->heap_bytes() : 0));
}

// A key counts as often read if it comes back several times before another key takes its slot. A
// scan, or reads spread evenly over many keys, never get that far.
bool Unpacker::note_read(std::uint64_t hash) {
  constexpr std::size_t kSlots = 4096;
  constexpr unsigned kOften = 4;
  reads_.resize(kSlots);
  Reads& reads = reads_[(hash >> 32) % kSlots];
  const auto tag = static_cast<std::uint16_t>(hash >> 48);
  if (reads.tag != tag) reads = {tag, 0};
  if (++reads.count < kOften) return false;
  reads.count = 0;
  return true;
}

}  // namespace memlease
