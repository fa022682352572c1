#pragma once

#include <optional>
#include <vector>

#include "packing/codec.hpp"
#include "packing/packing.hpp"

namespace memlease {

// One thread's way to read packed values: it copies one under its item's lock, and unpacks it
// after.
class Unpacker {
 public:
  Unpacker(Packing& packing, std::size_t thread, Budget& heap)
      : dictionaries_(packing.dictionaries),
        reader_(packing.dictionaries.reader(thread)),
        charge_(heap) {}

  // Needs the item's lock.
  void hold(const Value& packed);
  bool holding() const { return !packed_.empty(); }
  // Whether the item still has the value that is held. Needs its lock.
  bool matches(const Item* item) const {
    return item != nullptr && item->packed() && item->value().equals(packed_.bytes());
  }
  // Nothing if it is damaged. Good until release().
  std::optional<std::string_view> unpack();
  void release();

  // Counts a read of a packed item. Returns whether it has been read often of late.
  bool note_read(std::uint64_t hash);

 private:
  struct Reads {
    std::uint16_t tag;
    std::uint16_t count;
  };

  const Dictionaries& dictionaries_;
  Dictionaries::Reader& reader_;
  std::optional<Decoder> decoder_;  // Made on first use.
  Buffer packed_;
  Buffer value_;
  std::vector<Reads> reads_;
  Charge charge_;
};

}  // namespace memlease
