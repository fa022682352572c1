#pragma once

#include <string_view>

#include "store/store.hpp"

namespace memlease {

// A walk over the keys of the segment that was written longest ago and not yet reviewed. Nothing
// there moves or is evicted meanwhile, so it must not last long.
class SegmentReview {
 public:
  struct Entry {
    std::string_view key;  // Good for as long as the review. Its item may be gone already.
    bool packed;
  };

  explicit SegmentReview(Store& store)
      : table_(store.table_), segment_(table_.segments.claim_for_review()) {
    if (segment_ != nullptr) next_ = table_.segments.start_of(*segment_);
  }
  ~SegmentReview() {
    if (segment_ != nullptr) table_.segments.release(*segment_, false);
  }
  SegmentReview(const SegmentReview&) = delete;
  SegmentReview& operator=(const SegmentReview&) = delete;

  // Whether any segment awaited one.
  explicit operator bool() const { return segment_ != nullptr; }
  std::size_t segment_number() const { return table_.segments.number_of(*segment_); }

  std::optional<Entry> next() {
    for (const Ref end = table_.segments.start_of(*segment_) + segment_->used; next_ < end;) {
      const Item& item = table_.item_at(next_);
      next_ += item.Record::size();
      if (!item.is_chunk() && !item.dead()) return Entry{item.key(), item.packed()};
    }
    return std::nullopt;
  }

 private:
  ItemTable& table_;
  Segment* const segment_;
  Ref next_ = 0;
};

}  // namespace memlease
