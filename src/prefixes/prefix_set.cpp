#include "prefixes/prefix_set.hpp"

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <cassert>

#include "base/bytes.hpp"
#include "base/hash.hpp"

namespace memlease {
namespace {

constexpr std::size_t kPrefixesPerFilterWord = 4;

// Weak hashes of ever longer prefixes of one key, for a multiplication each.
class RollingHash {
 public:
  explicit RollingHash(std::string_view key) : key_(key) {}

  std::uint64_t of(std::size_t length) {
    for (; done_ + 8 < length; done_ += 8) state_ = mix(load<std::uint64_t>(key_.data() + done_));
    return mix(last_word(length) + length);
  }

 private:
  std::uint64_t mix(std::uint64_t word) const {
    const auto product = static_cast<__uint128_t>(state_ ^ word) * 0x9e3779b97f4a7c15;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }
  std::uint64_t last_word(std::size_t length) const {
    if (length >= 8) return load<std::uint64_t>(key_.data() + length - 8);
    std::uint64_t word = 0;
    if (key_.size() >= 8) {
      word = load<std::uint64_t>(key_.data());
    } else {
      std::memcpy(&word, key_.data(), length);
    }
    return boost::endian::little_to_native(word) << 8 * (8 - length);
  }

  std::string_view key_;
  std::size_t done_ = 0;
  std::uint64_t state_ = 0;
};

std::uint64_t filter_bits(std::uint64_t weak_hash) {
  return std::uint64_t{1} << (weak_hash >> 58) | std::uint64_t{1} << (weak_hash >> 52 & 63);
}

}  // namespace

std::uint64_t PrefixSet::hash_of(std::string_view prefix) const {
  return std::max<std::uint64_t>(hash_bytes(prefix, seed_), 1);
}

bool PrefixSet::insert(std::string_view prefix, std::uint64_t number) {
  assert(!prefix.empty() && prefix.size() < lengths_.size() * 64);
  if (slots_.empty()) {
    slots_ = std::vector<Slot>(std::bit_ceil(capacity_ * 3 / 2));
    filter_ =
        std::vector<std::atomic<std::uint64_t>>(std::bit_ceil(capacity_ / kPrefixesPerFilterWord));
  }
  const std::uint64_t hash = hash_of(prefix);
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  while (slots_[at].hash != 0 && slots_[at].hash != hash) at = (at + 1) & mask;
  if (slots_[at].hash == 0) {
    if (size_ == capacity_) return false;
    ++size_;
  }
  slots_[at].number = number;
  slots_[at].hash = hash;
  const std::uint64_t weak = RollingHash(prefix).of(prefix.size());
  filter_[weak & (filter_.size() - 1)] |= filter_bits(weak);
  lengths_[prefix.size() / 64] |= std::uint64_t{1} << prefix.size() % 64;
  return true;
}

void PrefixSet::clear() {
  for (auto& word : lengths_) word = 0;
  for (auto& word : filter_) word.store(0, std::memory_order_relaxed);
  for (Slot& slot : slots_) slot.hash.store(0, std::memory_order_relaxed);
  size_ = 0;
}

std::uint64_t PrefixSet::find(std::string_view prefix) const {
  const std::uint64_t hash = hash_of(prefix);
  for (std::size_t at = hash;; ++at) {
    const Slot& slot = slots_[at & (slots_.size() - 1)];
    const std::uint64_t seen = slot.hash;
    if (seen == 0) return 0;
    if (seen != hash) continue;
    const std::uint64_t number = slot.number;
    return slot.hash == hash ? number : 0;  // The slot may have been cleared and used again.
  }
}

std::uint64_t PrefixSet::highest(std::string_view key) const {
  std::uint64_t highest = 0;
  RollingHash rolling(key);
  for (std::size_t word = 0; word <= key.size() / 64; ++word) {
    for (std::uint64_t lengths = lengths_[word]; lengths != 0; lengths &= lengths - 1) {
      const std::size_t length = word * 64 + static_cast<std::size_t>(std::countr_zero(lengths));
      if (length > key.size()) break;
      const std::uint64_t weak = rolling.of(length);
      const std::uint64_t bits = filter_bits(weak);
      if ((filter_[weak & (filter_.size() - 1)] & bits) == bits) [[unlikely]] {
        highest = std::max(highest, find(key.substr(0, length)));
      }
    }
  }
  return highest;
}

}  // namespace memlease
