#include "prefixes/prefix_deletes.hpp"

#include <algorithm>

#include "base/counter.hpp"

namespace memlease {
namespace {

// A purge takes time in proportion to the memory. This is three times what arrives meanwhile, at
// 1,000 deletes a second.
std::size_t capacity_for(std::size_t memory_limit) {
  return std::max<std::size_t>(4096, memory_limit / (32 * 1024));
}

}  // namespace

PrefixDeletes::PrefixDeletes(std::size_t memory_limit, std::uint64_t seed)
    : sets_{{{capacity_for(memory_limit), seed}, {capacity_for(memory_limit), seed}}} {}

bool PrefixDeletes::add(std::string_view prefix) {
  const Locked lock(mutex_);
  const Sequence cutoff = ceiling_ + 1;
  if (!sets_[filling_].insert(prefix, cutoff)) return false;
  ceiling_ = cutoff;
  newest_cutoff_ = cutoff;
  floor_ = cutoff;
  return true;
}

// Long steps keep writers off the mutex, and short ones keep sequences small under many deletes.
void PrefixDeletes::raise_ceiling(Sequence sequence) {
  constexpr Sequence kLongestStep = 4096;
  const Locked lock(mutex_);
  if (sequence > floor_) raise_to(ceiling_, sequence + std::min(sequence - floor_, kLongestStep));
}

bool PrefixDeletes::search(std::string_view key, Sequence sequence) const {
  const Sequence cutoff = std::max(sets_[0].highest(key), sets_[1].highest(key));
  if (cutoff < sequence) return false;
  // Whoever has seen a delete must find its floor.
  if (floor_ < cutoff) const Locked until_it_is_done(mutex_);
  return true;
}

bool PrefixDeletes::crowded() const {
  const Locked lock(mutex_);
  return sets_[filling_].size() > sets_[filling_].capacity() / 2;
}

void PrefixDeletes::begin_purge() {
  const Locked lock(mutex_);
  filling_ = 1 - filling_;
  assert(sets_[filling_].size() == 0);
  purging_through_ = floor_;
}

void PrefixDeletes::end_purge() {
  PrefixSet* purged = nullptr;
  {
    const Locked lock(mutex_);
    forgotten_through_ = purging_through_;
    if (floor_ == purging_through_) newest_cutoff_ = 0;
    purged = &sets_[1 - filling_];
  }
  purged->clear();
}

}  // namespace memlease
