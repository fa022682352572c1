#include "store/segment_pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "store/eviction_policy.hpp"

namespace memlease {
namespace {

// Steps a cursor round [low, high).
std::size_t step(std::size_t& cursor, std::size_t low, std::size_t high) {
  return cursor = cursor + 1 < low || cursor + 1 >= high ? low : cursor + 1;
}

}  // namespace

SegmentPool::SegmentPool(const Geometry& geometry, std::size_t max_count, std::size_t low,
                         std::size_t high)
    : segment_bits_(geometry.segment_bits),
      segment_size_(geometry.segment_size()),
      books_(max_count * sizeof(Segment), max_count * sizeof(Segment)),
      segments_(reinterpret_cast<Segment*>(books_.data())),
      shortages_(max_count),
      sweep_times_(max_count),
      low_(low),
      high_(high),
      unused_(high - low),
      unused_below_(high) {
  for (auto& bits : roomy_) bits = std::vector<std::atomic<std::uint64_t>>(max_count / 64 + 1);
}

void SegmentPool::advertise(const Segment& segment) {
  const std::size_t number = number_of(segment);
  const std::uint64_t bit = std::uint64_t{1} << number % 64;
  if (advertised_step_ == 1) shortages_.note(number, -std::int64_t{segment.free});
  for (std::size_t level = 0; level < kShares.size(); ++level) {
    auto& word = roomy_[level][number / 64];
    if (segment.free >= share_bytes(level) && (word & bit) == 0) word |= bit;
  }
}

void SegmentPool::sweep_all_by(Time time) {
  const Locked lock(mutex_);
  for (std::size_t number = low_; number < high_; ++number) sweep_by(at(number), time);
}

// Unused segments go from the top down, so that the index finds them unused as it grows.
Segment* SegmentPool::claim_unused() {
  if (!has_unused()) return nullptr;
  const Locked lock(mutex_);
  if (!has_unused()) return nullptr;
  unused_below_ = std::min<std::size_t>(unused_below_, high_);
  while (at(unused_below_ - 1).state != Segment::State::kUnused) --unused_below_;
  return take_unused(at(unused_below_ - 1));
}

Segment* SegmentPool::take_unused(Segment& segment) {
  --unused_;
  segment.used = 0;
  segment.free = static_cast<std::uint32_t>(segment_size_);
  segment.sweep_at = kNever;
  segment.state = Segment::State::kClaimed;
  link_newest(segment);
  return &segment;
}

Segment* SegmentPool::try_claim(Segment& segment) {
  if (segment.state != Segment::State::kSealed || segment.pins != 0) return nullptr;
  segment.state = Segment::State::kClaimed;
  return &segment;
}

Segment* SegmentPool::claim_roomy(std::size_t bytes) {
  const Locked lock(mutex_);
  for (std::size_t level = 0; level < kShares.size(); ++level) {
    if (Segment* segment = claim_advertised(level, bytes)) return segment;
    if (share_bytes(level) <= bytes) break;
  }
  return nullptr;
}

Segment* SegmentPool::claim_advertised(std::size_t level, std::size_t bytes) {
  // All of a level may be too small for a large item. The next call goes on from here.
  constexpr std::size_t kMaxRefusals = 512;
  std::size_t refusals = 0;
  const std::size_t words = high_ / 64 + 1;
  for (std::size_t left = words; left > 0 && refusals < kMaxRefusals; --left) {
    const std::size_t position = step(roomy_cursor_, 0, words);
    auto& word = roomy_[level][position];
    for (std::uint64_t bits = word; bits != 0; bits &= bits - 1) {
      Segment& segment = at(position * 64 + static_cast<std::size_t>(std::countr_zero(bits)));
      if (segment.state != Segment::State::kSealed || segment.free < share_bytes(level)) {
        word &= ~(bits & -bits);
        if (segment.state == Segment::State::kSealed)
          advertise(segment);  // It may just have grown.
      } else if (segment.free >= bytes && try_claim(segment) != nullptr) {
        return &segment;
      } else {
        ++refusals;
      }
    }
  }
  return nullptr;
}

Segment* SegmentPool::claim_any_with_room(std::size_t bytes) {
  assert(advertised_step_ == 1);
  const Locked lock(mutex_);
  Segment* found = nullptr;
  shortages_.search(
      high_, -static_cast<std::int64_t>(bytes),
      [&](std::size_t number) {
        const Segment& segment = at(number);
        return segment.state == Segment::State::kSealed ? -std::int64_t{segment.free} : 0;
      },
      [&](std::size_t number) { return (found = try_claim(at(number))) != nullptr; });
  return found;
}

Segment* SegmentPool::claim_due(Time now, Segment** open) {
  const Locked lock(mutex_);
  Segment* due = nullptr;
  sweep_times_.search(
      high_, now.count(),
      [&](std::size_t number) {
        const Segment& segment = at(number);
        return (segment.state == Segment::State::kUnused ? kNever : segment.sweep_at.load())
            .count();
      },
      [&](std::size_t number) {
        Segment& segment = at(number);
        if (segment.state == Segment::State::kOpen && open != nullptr) *open = &segment;
        if (segment.state != Segment::State::kSealed) return false;
        segment.state = Segment::State::kClaimed;
        due = &segment;
        return true;
      });
  return due;
}

void SegmentPool::put_up_for_review(Segment& segment) {
  if (reviews_.size() >= 2 * high_) {
    std::erase_if(reviews_, [](const Review& old) { return old.number != old.segment->reviews; });
  }
  reviews_.push_back({&segment, ++segment.reviews});
}

void SegmentPool::request_review(Segment& segment) {
  const Locked lock(mutex_);
  put_up_for_review(segment);
}

bool SegmentPool::awaits_review() const {
  const Locked lock(mutex_);
  return !reviews_.empty();
}

Segment* SegmentPool::claim_for_review() {
  const Locked lock(mutex_);
  for (std::size_t left = reviews_.size(); left > 0; --left) {
    const Review next = reviews_.front();
    reviews_.pop_front();
    Segment& segment = *next.segment;
    if (next.number != segment.reviews) continue;
    if (segment.state == Segment::State::kClaimed) reviews_.push_back(next);
    if (segment.state != Segment::State::kSealed) continue;
    segment.state = Segment::State::kClaimed;
    return &segment;
  }
  return nullptr;
}

void SegmentPool::recount(Segment& segment) {
  const std::uint32_t hot = segment.hot;
  hot_bytes_ = hot_bytes_ + hot - std::exchange(segment.counted_hot, hot);
  const bool pinned = segment.pins != 0;
  if (pinned != std::exchange(segment.counted_pinned, pinned)) pinned ? ++pinned_ : --pinned_;
}

SegmentPool::Victim SegmentPool::claim_oldest() {
  const Locked lock(mutex_);
  // The totals follow the segments' own counts a little at a time, so that reads share no counter.
  constexpr int kRecounts = 16;
  for (int i = 0; i < kRecounts; ++i) recount(at(step(recount_cursor_, low_, high_)));

  const std::size_t count = high_ - low_;
  for (std::size_t passed = 0; passed < 2 * count && oldest_ != nullptr; ++passed) {
    Segment& segment = *oldest_;
    recount(segment);
    const bool cool = eviction::must_cool(hot_bytes_, count * segment_size_) || passed >= count;
    if ((cool || segment.hot < segment_size_ / 32 * eviction::kTooHotToVisit) &&
        try_claim(segment) != nullptr) {
      return {&segment, cool};
    }
    renew(segment);
  }
  return {};
}

void SegmentPool::open(Segment& segment, Time now) {
  const Locked lock(mutex_);
  assert(segment.state == Segment::State::kClaimed);
  segment.opened = now;
  ++segment.generation;
  recount(segment);
  unlink(segment);
  segment.free -= static_cast<std::uint32_t>(segment_size_ - segment.used);
  segment.state = Segment::State::kOpen;
}

void SegmentPool::release(Segment& segment, bool as_newest) {
  const Locked lock(mutex_);
  assert(segment.state == Segment::State::kClaimed);
  ++segment.generation;
  recount(segment);
  if (as_newest) renew(segment);
  segment.state = Segment::State::kSealed;
  advertise(segment);
}

void SegmentPool::seal(Segment& segment) {
  const Locked lock(mutex_);
  assert(segment.state == Segment::State::kOpen);
  link_newest(segment);
  put_up_for_review(segment);
  segment.free += static_cast<std::uint32_t>(segment_size_ - segment.used);
  segment.state = Segment::State::kSealed;
  advertise(segment);
}

Segment* SegmentPool::claim_edge(Edge edge, Segment** open) {
  const Locked lock(mutex_);
  Segment& segment = at(edge == Edge::kLow ? low_.load() : high_ - 1);
  if (segment.state == Segment::State::kUnused) return take_unused(segment);
  if (segment.state == Segment::State::kOpen) *open = &segment;
  return try_claim(segment);
}

void SegmentPool::retire(Edge edge) {
  const Locked lock(mutex_);
  Segment& segment = at(edge == Edge::kLow ? low_++ : --high_);
  assert(segment.state == Segment::State::kClaimed && segment.pins == 0 && segment.hot == 0);
  ++segment.generation;
  recount(segment);
  unlink(segment);
  segment.state = Segment::State::kUnused;
}

void SegmentPool::extend(std::size_t low, std::size_t high) {
  const Locked lock(mutex_);
  unused_ += (low_ - low) + (high - high_);
  low_ = low;
  high_ = unused_below_ = high;
}

std::size_t SegmentPool::reusable_bytes(std::size_t enough) const {
  constexpr auto kLevel = std::ranges::find(kShares, eviction::kWorthCompacting) - kShares.begin();
  const Locked lock(mutex_);
  std::size_t bytes = unused_ << segment_bits_;
  for (std::size_t word = 0; word <= high_ / 64 && bytes < enough; ++word) {
    for (std::uint64_t bits = roomy_[kLevel][word]; bits != 0; bits &= bits - 1) {
      const Segment& segment = at(word * 64 + static_cast<std::size_t>(std::countr_zero(bits)));
      if (segment.state == Segment::State::kSealed && segment.free >= share_bytes(kLevel)) {
        bytes += segment.free;
      }
    }
  }
  return bytes;
}

bool SegmentPool::dead_bytes_are_pinned() const {
  const Locked lock(mutex_);
  constexpr std::size_t kMaxSamples = 512;
  const std::size_t stride = (high_ - low_) / kMaxSamples + 1;
  std::size_t held = 0;
  for (std::size_t number = low_; number < high_; number += stride) {
    if (at(number).pins != 0 && at(number).free >= segment_size_ / 2) held += stride;
  }
  return held > (high_ - low_) / 8;
}

Time SegmentPool::oldest_opened() const {
  const Locked lock(mutex_);
  return oldest_ == nullptr ? kNever : oldest_->opened;
}

std::vector<Segment*> SegmentPool::queued() const {
  const Locked lock(mutex_);
  std::vector<Segment*> all;
  for (Segment* segment = oldest_; segment != nullptr; segment = segment->newer) {
    all.push_back(segment);
  }
  return all;
}

void SegmentPool::unlink(Segment& segment) {
  (segment.older != nullptr ? segment.older->newer : oldest_) = segment.newer;
  (segment.newer != nullptr ? segment.newer->older : newest_) = segment.older;
}

void SegmentPool::link_newest(Segment& segment) {
  segment.older = std::exchange(newest_, &segment);
  segment.newer = nullptr;
  (segment.older != nullptr ? segment.older->newer : oldest_) = &segment;
}

}  // namespace memlease
