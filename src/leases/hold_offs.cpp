#include "leases/hold_offs.hpp"

namespace memlease {

bool HoldOffs::extend(std::uint64_t hash, Time until, Time now) {
  if (const auto found = ends_.find(hash); found != ends_.end()) {
    found->second = std::max(found->second, until);
    return true;
  }
  if (count_.exhausted()) expire(now);
  if (!count_.try_take(1)) return false;
  ends_.emplace(hash, until);
  next_expiry_ = std::min(next_expiry_, until);
  return true;
}

std::size_t HoldOffs::expire(Time now) {
  constexpr Duration kShortestGap = std::chrono::milliseconds(100);  // Between walks of the table.
  if (now < next_expiry_) return 0;
  const std::size_t before = ends_.size();
  next_expiry_ = kNever;
  count_.give_back(erase_if(ends_, [&](const Ends::value_type& hold_off) {
    if (hold_off.second > now) next_expiry_ = std::min(next_expiry_, hold_off.second);
    return hold_off.second <= now;
  }));
  next_expiry_ = std::max(next_expiry_, now + kShortestGap);
  if (ends_.size() < ends_.bucket_count() / 4) ends_.rehash(0);
  return before;
}

void HoldOffs::visit(Time now, const Visitor& visit) const {
  for (const auto& [hash, until] : ends_) {
    if (until > now) visit(hash, until);
  }
}

}  // namespace memlease
