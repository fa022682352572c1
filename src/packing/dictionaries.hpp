// The dictionaries of one cache, by the numbers that packed values carry.
//
// 1. Only the packer adds and frees them, and it packs only with the current one.
// 2. One is freed once it is not current, no item was packed with it, and no thread is reading with
//    it. A reader says so while it still holds the item's lock, so it cannot be missed.
// 3. A flush dooms them all, since they hold pieces of values. A doomed one packs nothing more.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>

#include "packing/dictionary.hpp"
#include "store/store.hpp"

namespace memlease {

class Dictionaries {
 public:
  static constexpr unsigned kNone = 0;
  static constexpr unsigned kEnd = PackedHeader::kDictionaries;

  // The dictionary that one thread is reading with.
  struct alignas(64) Reader {
    std::atomic<unsigned> number = kNone;
  };

  Dictionaries(Store& store, std::size_t readers) : store_(store), readers_(readers) {}

  // Any thread may call these.
  Reader& reader(std::size_t thread) { return readers_[thread]; }
  // For a number that an item or a Reader keeps alive. Null for kNone.
  Dictionary* at(unsigned number) const { return slots_[number].dictionary.get(); }
  std::size_t count() const { return count_; }
  std::uint64_t adoptions() const { return adoptions_; }
  // Call it before a flush, and again after.
  void doom_all() { ++generation_; }

  // The rest is for the packer, and for loading and saving.

  std::uint64_t generation() const { return generation_; }
  bool is_usable(unsigned number) const {
    return at(number) != nullptr && slots_[number].generation == generation_;
  }
  unsigned current() const { return is_usable(current_) ? current_ : kNone; }
  void make_current(unsigned number);
  // The size that a new one should have.
  std::size_t size_for_new() const;
  // kNone if there are too many already.
  unsigned free_number() const;
  // `generation` is the one in which its samples were taken.
  void add(unsigned number, std::unique_ptr<Dictionary> dictionary, std::uint64_t generation);
  // The one that is cheapest to replace, of those that are not current.
  unsigned least_used() const;
  void free_unused();

 private:
  struct Slot {
    std::unique_ptr<Dictionary> dictionary;
    std::uint64_t generation = 0;
  };

  Store& store_;
  std::deque<Reader> readers_;
  std::array<Slot, kEnd> slots_;
  unsigned current_ = kNone;
  std::atomic<std::uint64_t> generation_ = 0;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<std::uint64_t> adoptions_ = 0;
};

}  // namespace memlease
