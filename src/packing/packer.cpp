#include "packing/packer.hpp"

namespace memlease {
namespace {

// The first dictionary is trained when items and the reserve come to this much of the memory.
constexpr std::size_t kPreparedAtPercent = 55;
// Hot items stay unpacked in up to this share, for as long as they are read this often.
constexpr std::size_t kHotShare = 8;
constexpr std::int64_t kHotSeconds = 2;
// After reviews that save nothing it skips more and more segments, up to this many.
constexpr std::size_t kLongestSkip = 63;

constexpr std::size_t kBatch = 32;
constexpr std::size_t kBatchBytes = 64 * 1024;

}  // namespace

// With eviction off, a read could find no room to unpack a large value in.
Packer::Packer(Store& store, Packing& packing, const Options& options)
    : store_(store),
      packing_(packing),
      dictionaries_(packing.dictionaries),
      writer_(store.writer(options.thread)),
      reserve_percent_(options.reserve_percent),
      max_value_size_(options.may_evict
                          ? std::min(PackedHeader::kMaxValueSize, store.memory_limit() / 16)
                          : Packing::kLongestCopied),
      unpacker_(packing, options.thread, store.heap()),
      trainer_(dictionaries_, encoder_, store),
      charge_(store.heap()) {}

Packer::Outcome Packer::step(Time now) {
  if (trainer_.forget_if_flushed()) {
    pause();
    prepared_ = false;
    shards_sampled_ = 0;
  }
  if (!batch_.empty()) {
    pack_batch(now);
  } else if (review_) {
    copy_batch(now);
  } else {
    dictionaries_.free_unused();
    if (dictionaries_.at(retiring_) == nullptr || retiring_ == dictionaries_.current()) {
      retiring_ = Dictionaries::kNone;
    }
    if (!prepared_) return sample_first_values(now) ? Outcome::kBusy : Outcome::kIdle;
    if (!trainer_.has_enough()) return begin_review(now);
    if (const unsigned in_the_way = trainer_.conclude(); in_the_way != Dictionaries::kNone) {
      retiring_ = in_the_way;
      store_.review_all_again();
    }
  }
  return Outcome::kBusy;
}

void Packer::pause() {
  if (review_) store_.review_again(review_->segment_number());
  batch_.clear();
  review_.reset();
}

// Has a dictionary ready by the time that memory is short. Returns whether it did anything.
bool Packer::sample_first_values(Time now) {
  constexpr std::size_t kMostShards = 64;
  if (shards_sampled_ == 0) {
    const Store::Fullness fullness = store_.fullness();
    if (fullness.live_bytes * 100 / fullness.capacity + reserve_percent_ < kPreparedAtPercent)
      return false;
    prepared_ = dictionaries_.current() != Dictionaries::kNone;  // It came with a saved cache.
    if (prepared_) return true;
    trainer_.begin_sampling();
  }
  store_.visit_slice(shards_sampled_++, 0, 1, now, [&](const Item& item, std::uint64_t) {
    const std::string_view start = item.value().front();
    if (!item.packed() && !looks_incompressible(start)) trainer_.note_value(start);
  });
  prepared_ =
      trainer_.has_enough() || shards_sampled_ == std::min(store_.shard_count(), kMostShards);
  if (prepared_) trainer_.conclude();
  return true;
}

bool Packer::is_short_of_memory(Time now) {
  if (bytes_to_save_ > 0) return true;
  const auto [live, capacity, evictions] = store_.fullness();
  const std::size_t reserve = capacity / 100 * reserve_percent_;
  // Dead bytes that are thinly spread can fill the memory too.
  const bool gave_way =
      std::exchange(evictions_seen_, evictions) != evictions || store_.under_pressure(now);
  if (live + 2 * reserve < capacity && (!gave_way || live <= capacity / 4 * 3)) return false;
  bytes_to_save_ =
      static_cast<std::int64_t>(reserve - std::min(reserve, store_.reusable_bytes(reserve)));
  return bytes_to_save_ > 0;
}

Packer::Outcome Packer::begin_review(Time now) {
  if (!is_short_of_memory(now) && retiring_ == Dictionaries::kNone) return Outcome::kIdle;
  for (; !spared_segments_.empty() && spared_segments_.front().first <= now;
       spared_segments_.pop_front()) {
    const std::size_t number = spared_segments_.front().second;
    if (spared_by_segment_[number] == 0) continue;
    spared_bytes_ -= std::exchange(spared_by_segment_[number], 0);
    store_.review_again(number);
  }
  packing_.has_room_for_hot = spared_bytes_ < store_.memory_limit() / kHotShare;
  for (bool skipped = false;; skipped = true, --reviews_to_skip_) {
    if (!review_.emplace(store_)) {
      review_.reset();
      bytes_to_save_ = 0;
      return skipped ? Outcome::kFruitless : Outcome::kIdle;
    }
    if (reviews_to_skip_ == 0 || retiring_ != Dictionaries::kNone) break;
  }
  tally_ = {};
  const std::size_t number = review_->segment_number();
  if (number >= spared_by_segment_.size()) spared_by_segment_.resize(number + 1);
  spared_bytes_ -= std::exchange(spared_by_segment_[number], 0);
  return Outcome::kBusy;
}

void Packer::end_review(Time now) {
  const std::size_t number = review_->segment_number();
  review_.reset();
  bytes_to_save_ -= static_cast<std::int64_t>(tally_.saved);
  if (tally_.spared != 0) {
    spared_segments_.emplace_back(now + std::chrono::seconds(kHotSeconds + 1), number);
  }
  if (tally_.saved > tally_.looked_at / 32) {
    next_skip_ = 0;
  } else if (tally_.looked_at >= store_.geometry().segment_size() / 4) {
    reviews_to_skip_ = next_skip_;
    next_skip_ = std::min(2 * next_skip_ + 1, kLongestSkip);
  }
  for (Buffer* buffer : {&copies_, &packed_}) {
    if (buffer->capacity() > 2 * kBatchBytes) *buffer = Buffer();
  }
  // The pages of zstd's code are resident too, once it is in use.
  constexpr std::size_t kCodeBytes = 1024 * 1024;
  charge_.set((attempts_ != 0 ? kCodeBytes : 0) + encoder_.heap_bytes() + copies_.capacity() +
              packed_.capacity());
}

void Packer::copy_batch(Time now) {
  copies_.clear();
  for (std::size_t count = 0; count < kBatch && copies_.size() < kBatchBytes;) {
    const std::optional<SegmentReview::Entry> entry = review_->next();
    if (!entry) {
      if (batch_.empty()) end_review(now);
      return;
    }
    if (entry->packed && retiring_ == Dictionaries::kNone) continue;
    ++count;
    Candidate candidate{entry->key, store_.hash(entry->key)};
    entry->packed ? repack(candidate, now) : copy(candidate, now);
    if (candidate.size != 0) batch_.push_back(candidate);
  }
}

bool Packer::spares(const Item& item, Time now) {
  const bool hot = item.heat() == Item::kMaxHeat && item.seconds_idle(now) <= kHotSeconds;
  if (!hot || spared_bytes_ >= store_.memory_limit() / kHotShare) return false;
  spared_bytes_ += item.footprint();
  spared_by_segment_[review_->segment_number()] += static_cast<std::uint32_t>(item.footprint());
  tally_.spared += item.footprint();
  return true;
}

void Packer::copy(Candidate& candidate, Time now) {
  const KeyHandle key(store_, writer_, candidate.key, candidate.hash, now);
  const Item* item = key.item();
  if (item == nullptr || item->packed() || item->kind() != ItemKind::kNormal) return;
  const Value value = item->value();
  const bool hopeless = value.size > max_value_size_ || looks_incompressible(value.front());
  if (!hopeless && spares(*item, now)) return;
  tally_.looked_at += item->footprint();
  if (hopeless) return;
  copies_.commit(value.copy_to(copies_.prepare(value.size)));
  candidate.size = value.size;
}

// Stores `bytes` as the item's value, if `unchanged(item)`. Returns whether it did.
template <typename Unchanged>
bool Packer::replace(const Candidate& candidate, std::string_view bytes, bool packed, Time now,
                     Unchanged unchanged) {
  std::optional<Upload> large;
  Content content{.bytes = bytes, .packed = packed};
  if (bytes.size() > store_.geometry().max_inline_value) {
    content.upload = &large.emplace(store_, writer_, candidate.hash, bytes.size());
    if (large->write(content.bytes, now) != Room::kMade) return false;
  }
  do {
    KeyHandle key(store_, writer_, candidate.key, candidate.hash, now);
    if (key.item() == nullptr || !unchanged(*key.item())) return false;
    if (key.recode(content)) return true;
  } while (store_.make_room(writer_, candidate.hash, now) == Room::kMade);
  return false;
}

void Packer::pack_batch(Time now) {
  std::string_view copies = copies_.bytes();
  for (const Candidate& candidate : std::exchange(batch_, {})) {
    const std::string_view value = copies.substr(0, candidate.size);
    copies.remove_prefix(candidate.size);
    ++attempts_;
    trainer_.note_value(value);
    const unsigned number = dictionaries_.current();
    const auto unchanged = [&](const Item& item) {
      return !item.packed() && item.kind() == ItemKind::kNormal && item.value().equals(value) &&
             number == dictionaries_.current();
    };
    if (encoder_.pack(value, dictionaries_.at(number), number, packed_) &&
        replace(candidate, packed_.bytes(), true, now, unchanged)) {
      tally_.saved += value.size() - packed_.size();
    }
  }
}

void Packer::repack(const Candidate& candidate, Time now) {
  {
    const KeyHandle key(store_, writer_, candidate.key, candidate.hash, now);
    const Item* item = key.item();
    if (item == nullptr || !item->packed()) return;
    if (PackedHeader::of(item->value())->dictionary != retiring_) return;
    unpacker_.hold(item->value());
  }
  if (const std::optional<std::string_view> value = unpacker_.unpack()) {
    const unsigned number = dictionaries_.current();
    const bool shrinks = encoder_.pack(*value, dictionaries_.at(number), number, packed_);
    replace(candidate, shrinks ? packed_.bytes() : *value, shrinks, now,
            [&](const Item& item) { return unpacker_.matches(&item); });
  }
  unpacker_.release();
}

}  // namespace memlease
