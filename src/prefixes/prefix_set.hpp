#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

namespace memlease {

// Maps prefixes to numbers, in fixed space. One thread at a time may change it, while any number of
// others search it without a lock. A prefix is known by a seeded 64-bit hash.
class PrefixSet {
 public:
  PrefixSet(std::size_t capacity, std::uint64_t seed) : capacity_(capacity), seed_(seed) {}

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }

  // `number` must be above any given before. Fails if the set is full.
  bool insert(std::string_view prefix, std::uint64_t number);
  void clear();
  // The highest number of any prefix of `key`, or 0.
  std::uint64_t highest(std::string_view key) const;

 private:
  struct Slot {
    std::atomic<std::uint64_t> hash;  // 0 is an empty slot.
    std::atomic<std::uint64_t> number;
  };

  std::uint64_t hash_of(std::string_view prefix) const;
  std::uint64_t find(std::string_view prefix) const;

  const std::size_t capacity_;
  const std::uint64_t seed_;
  std::atomic<std::size_t> size_ = 0;
  // A bit for each length in use. A search reads the two tables only after it has seen one.
  std::array<std::atomic<std::uint64_t>, 4> lengths_{};
  std::vector<std::atomic<std::uint64_t>> filter_;  // Rules most prefixes out, and stays in cache.
  std::vector<Slot> slots_;
};

}  // namespace memlease
