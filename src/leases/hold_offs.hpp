#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>

#include "base/budget.hpp"
#include "base/clock.hpp"

namespace memlease {

// When the hold-offs of one shard's keys end. A key is known by its seeded 64-bit hash, so each
// takes 17 bytes of a table.
class HoldOffs {
 public:
  using Visitor = std::function<void(std::uint64_t hash, Time until)>;

  // `count` bounds the hold-offs of all shards together.
  explicit HoldOffs(Budget& count) : count_(count) {}
  ~HoldOffs() { count_.give_back(ends_.size()); }
  HoldOffs(const HoldOffs&) = delete;
  HoldOffs& operator=(const HoldOffs&) = delete;

  // A time in the past if there is none.
  Time end_of(std::uint64_t hash) const {
    if (ends_.empty()) return {};
    const auto found = ends_.find(hash);
    return found == ends_.end() ? Time{} : found->second;
  }
  // Starts or lengthens one. Fails if there are too many.
  [[nodiscard]] bool extend(std::uint64_t hash, Time until, Time now);
  void end(std::uint64_t hash) { count_.give_back(ends_.erase(hash)); }
  // Forgets those that have ended. Returns how many it looked at.
  std::size_t expire(Time now);
  void visit(Time now, const Visitor& visit) const;

  std::size_t heap_bytes() const { return ends_.bucket_count() * (sizeof(Ends::value_type) + 1); }

 private:
  using Ends = boost::unordered_flat_map<std::uint64_t, Time>;

  Budget& count_;
  Ends ends_;
  Time next_expiry_ = kNever;
};

}  // namespace memlease
