#include "packing/dictionaries.hpp"

#include <algorithm>

namespace memlease {
namespace {

// One takes this share of the memory at most, and so all of them together a 32nd.
constexpr std::size_t kShareOfOne = 256;
constexpr std::size_t kMinSize = 2048;

}  // namespace

std::size_t Dictionaries::size_for_new() const {
  return std::clamp(store_.memory_limit() / kShareOfOne, kMinSize, Dictionary::kMaxSize);
}

unsigned Dictionaries::free_number() const {
  if (count_ >= std::max(kShareOfOne / 32, store_.memory_limit() / 32 / size_for_new()))
    return kNone;
  for (unsigned number = 1; number < kEnd; ++number) {
    if (at(number) == nullptr) return number;
  }
  return kNone;
}

void Dictionaries::add(unsigned number, std::unique_ptr<Dictionary> dictionary,
                       std::uint64_t generation) {
  assert(number != kNone && at(number) == nullptr);
  slots_[number] = {std::move(dictionary), generation};
  ++count_;
}

void Dictionaries::make_current(unsigned number) {
  if (number != current_) ++adoptions_;
  current_ = number;
  for (unsigned other = 1; other < kEnd; ++other) {
    if (other != number && at(other) != nullptr) at(other)->stop_packing();
  }
}

unsigned Dictionaries::least_used() const {
  unsigned least = kNone;
  for (unsigned number = 1; number < kEnd; ++number) {
    if (at(number) == nullptr || number == current()) continue;
    if (least == kNone || store_.items_packed_with(number) < store_.items_packed_with(least)) {
      least = number;
    }
  }
  return least;
}

void Dictionaries::free_unused() {
  for (unsigned number = 1; number < kEnd; ++number) {
    const auto reads_with_it = [&](const Reader& reader) { return reader.number == number; };
    if (at(number) == nullptr || number == current() || store_.items_packed_with(number) != 0 ||
        std::ranges::any_of(readers_, reads_with_it)) {
      continue;
    }
    slots_[number] = {};
    if (number == current_) current_ = kNone;
    --count_;
  }
}

}  // namespace memlease
