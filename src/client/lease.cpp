#include "memlease/lease.hpp"

#include <utility>

namespace memlease {

Lease::Lease(Client& client, std::string_view key, Wait wait, Filling filling)
    : fetch_(client, {&key, 1}, filling), must_load_(!fetch_.next(wait).empty()) {}

void Lease::resume(Wait wait) {
  if (!must_load_) must_load_ = !fetch_.next(wait).empty();
}

void Lease::reject(Wait wait) {
  fetch_.reject(0);
  resume(wait);
}

bool Lease::fill(const Loaded& loaded) {
  return std::exchange(must_load_, false) && fetch_.fill({&loaded, 1}) > 0;
}

void Lease::give_back() {
  if (std::exchange(must_load_, false)) fetch_.give_back();
}

Wait LeaseScope::wait_for(std::string_view key) const {
  const std::lock_guard lock(mutex_);
  return leases_.contains(key) ? Wait::kNo : Wait::kYes;
}

void LeaseScope::keep(Lease lease) {
  if (const std::lock_guard lock(mutex_); !leases_.contains(lease.key())) {
    std::string key(lease.key());
    leases_.emplace(std::move(key), std::move(lease));
    return;
  }
  lease.give_back();
}

std::optional<Lease> LeaseScope::take(std::string_view key) {
  const std::lock_guard lock(mutex_);
  const auto found = leases_.find(key);
  if (found == leases_.end()) return std::nullopt;
  return std::move(leases_.extract(found).mapped());
}

bool LeaseScope::empty() const {
  const std::lock_guard lock(mutex_);
  return leases_.empty();
}

void LeaseScope::end() {
  decltype(leases_) ended;  // Destroyed after the lock is released, since that talks to servers.
  const std::lock_guard lock(mutex_);
  ended.swap(leases_);
}

}  // namespace memlease
