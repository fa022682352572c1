#include "tiers/tiers.hpp"

#include <utility>

namespace memlease {
namespace {

// Past this, a miss is a miss: no fetch is started or awaited.
constexpr std::size_t kMaxBytes = std::size_t{4} << 20;
constexpr std::size_t kBytesPerFetch = 128;
constexpr std::size_t kBytesPerWaiter = 32;

}  // namespace

TierWait::~TierWait() {
  if (fetches_) fetches_->abandon();
  if (writes_) writes_->abandon();
}

Pause TierWait::await_fetches(Time now) {
  if (!fetches_) return kDone;
  if (!fetches_->finished() && now < deadline_) return deadline_;
  std::exchange(fetches_, nullptr)->abandon();
  return kDone;
}

void Tiers::account(std::ptrdiff_t bytes) {
  bytes_ += static_cast<std::size_t>(bytes);
  charge_.set(bytes_);
  in_flight_ = fetches_.size();
}

void Tiers::fetch(std::string_view key, std::uint64_t hash, TierWait* wait, Time now) {
  const Locked lock(mutex_);
  if (bytes_ >= kMaxBytes) return;
  auto found = fetches_.find(key);
  if (found == fetches_.end()) {
    const auto tier =
        std::ranges::find_if(tiers_, [&](Tier* next) { return next->start_fetch(key, hash); });
    if (tier == tiers_.end()) return;
    found = fetches_.emplace(key, Fetch{(*tier)->patience()}).first;
    account(static_cast<std::ptrdiff_t>(kBytesPerFetch + key.size()));
  }
  Fetch& fetch = found->second;
  if (wait == nullptr || !fetch.current) return;
  if (!wait->fetches_) {
    wait->fetches_ = std::make_shared<Countdown>(wait->waker_);
    wait->deadline_ = now;
  }
  wait->fetches_->add();
  wait->deadline_ = std::max(wait->deadline_, now + fetch.patience);
  fetch.awaited_by.push_back(wait->fetches_);
  account(kBytesPerWaiter);
}

bool Tiers::is_current(std::string_view key) {
  const Locked lock(mutex_);
  const auto found = fetches_.find(key);
  return found != fetches_.end() && found->second.current;
}

void Tiers::end_fetch(std::string_view key) {
  const Locked lock(mutex_);
  const auto found = fetches_.find(key);
  assert(found != fetches_.end());
  const auto awaited_by = std::move(found->second.awaited_by);
  fetches_.erase(found);
  account(-static_cast<std::ptrdiff_t>(kBytesPerFetch + key.size() +
                                       kBytesPerWaiter * awaited_by.size()));
  for (const auto& countdown : awaited_by) countdown->finish_one();
}

void Tiers::forget(std::string_view key, std::uint64_t hash, TierWait* wait) {
  if (in_flight_ != 0) {
    const Locked lock(mutex_);
    if (const auto found = fetches_.find(key); found != fetches_.end())
      found->second.current = false;
  }
  if (wait != nullptr && !wait->writes_) wait->writes_ = std::make_shared<Countdown>(wait->waker_);
  for (Tier* tier : tiers_) tier->forget(key, hash, wait != nullptr ? wait->writes_ : nullptr);
  if (wait != nullptr) wait->unconfirmed_ = true;
}

void Tiers::forget_prefix(std::string_view prefix) {
  if (tiers_.empty()) return;
  const Locked lock(mutex_);
  for (Tier* tier : tiers_) tier->forget_prefix(prefix);
  for (auto& [key, fetch] : fetches_) fetch.current = fetch.current && !key.starts_with(prefix);
}

}  // namespace memlease
