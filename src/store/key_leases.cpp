#include "store/key_leases.hpp"

#include "command/result.hpp"
#include "store/lease_entry.hpp"

namespace memlease {
namespace {

// Each shard counts in steps of the most shards that there can be, so tokens never repeat.
constexpr std::uint64_t kTokenStep = 1 << 16;

bool wants_lease(const Waiter& waiter) { return waiter.wants != Waiter::Wants::kEndOfFetch; }

}  // namespace

KeyLeases::KeyLeases(LeaseTable& table, std::string_view key, std::uint64_t hash, Time now)
    : table_(table), entry_(table.find(key, hash)), key_(key), hash_(hash), now_(now) {
  if (entry_ != nullptr) apply_time();
}

KeyLeases::KeyLeases(LeaseTable& table, LeaseEntry& entry, Time now)
    : table_(table), entry_(&entry), key_(entry.key), hash_(entry.hash), now_(now) {
  apply_time();
}

KeyLeases::~KeyLeases() {
  if (entry_ == nullptr) return;
  grant_to_longest_waiter();
  const Time due = entry_->next_due(now_);
  table_.next_due_ = std::min(table_.next_due_, due);
  if (due == kNever && !entry_->awaited()) table_.erase(*entry_);
}

LeaseEntry& KeyLeases::entry() {
  if (entry_ == nullptr) entry_ = &table_.insert(key_, hash_, now_);
  return *entry_;
}

void KeyLeases::apply_time() {
  const auto timed_out =
      std::erase_if(entry_->open, [&](const Lease& lease) { return lease.expires <= now_; });
  table_.counts_.timeouts += timed_out;
  table_.counts_.open -= timed_out;
  for (Lease& lease : entry_->open) {
    if (lease.current_until <= now_) void_lease(lease);
  }
  grant_to_longest_waiter();
}

bool KeyLeases::may_grant() const {
  if (entry_ == nullptr || entry_->open.empty()) return true;
  return entry_->open.size() < table_.commons_.rules.max_fills && !entry_->open.back().current();
}

std::uint64_t KeyLeases::grant(bool automatic) {
  const std::uint64_t token = table_.next_token_ += kTokenStep;
  LeaseEntry& granted = entry();
  granted.open.push_back({.token = token,
                          .expires = now_ + table_.commons_.rules.timeout,
                          .current_until = held_off() ? held_until() : kNever,
                          .automatic = automatic});
  void_fetch();  // The holder's value will be newer than the peer's.
  table_.renew(granted);
  ++table_.counts_.grants;
  ++table_.counts_.open;
  return token;
}

std::uint64_t KeyLeases::acquire(bool automatic) {
  grant_to_longest_waiter();
  return may_grant() ? grant(automatic) : kHotMissToken;
}

void KeyLeases::grant_to_longest_waiter() {
  if (!has_waiters() || !may_grant()) return;
  const auto longest = std::ranges::find_if(entry_->waiters, wants_lease);
  if (longest == entry_->waiters.end()) return;
  longest->token = grant(longest->wants == Waiter::Wants::kValueOrAutoLease);
  release(*longest);
}

Lease* KeyLeases::find(std::uint64_t token) const {
  if (entry_ == nullptr) return nullptr;
  const auto found = std::ranges::find(entry_->open, token, &Lease::token);
  return found == entry_->open.end() ? nullptr : &*found;
}

KeyLeases::Standing KeyLeases::standing(std::uint64_t token) const {
  const Lease* lease = find(token);
  if (lease == nullptr) return Standing::kUnknown;
  return lease->current() ? Standing::kCurrent : Standing::kVoided;
}

void KeyLeases::close(std::uint64_t token) {
  if (entry_ == nullptr) return;
  table_.counts_.open -=
      std::erase_if(entry_->open, [&](const Lease& lease) { return lease.token == token; });
}

void KeyLeases::fill(std::uint64_t token, const std::shared_ptr<const SharedValue>& value) {
  const Lease* lease = find(token);
  if (lease == nullptr) return;
  release_if([&](const Waiter& waiter) { return waiter.arrival < lease->voided_at; }, value);
  close(token);
}

void KeyLeases::void_lease(Lease& lease) {
  if (!lease.current()) return;
  lease.voided_at = ++table_.events_;
  ++table_.counts_.voided;
}

void KeyLeases::void_current() {
  if (entry_ == nullptr) return;
  if (!entry_->open.empty()) void_lease(entry_->open.back());
  void_fetch();
}

bool KeyLeases::close_overdue(Duration age) {
  if (entry_ == nullptr) return false;
  bool was_current = false;
  const auto closed = std::erase_if(entry_->open, [&](const Lease& lease) {
    const bool overdue =
        lease.automatic && lease.expires - table_.commons_.rules.timeout + age < now_;
    was_current = was_current || (overdue && lease.current());
    return overdue;
  });
  table_.counts_.timeouts += closed;
  table_.counts_.open -= closed;
  return was_current;
}

Time KeyLeases::held_until() const {
  return std::max(entry_ == nullptr ? Time{} : entry_->held_until, table_.widened_until(hash_));
}

void KeyLeases::hold_off(Time until) {
  LeaseEntry& held = entry();
  held.held_until = std::max(held.held_until, until);
  for (Waiter& waiter : held.waiters) waiter.listener->reschedule();
}

void KeyLeases::end_hold_off() {
  if (entry_ != nullptr) entry_->held_until = {};
}

bool KeyLeases::has_waiters() const { return entry_ != nullptr && !entry_->waiters.empty(); }

bool KeyLeases::enqueue(Waiter& waiter) {
  if (table_.commons_.waiters >= table_.commons_.max_waiters) return false;
  ++table_.commons_.waiters;
  waiter.arrival = ++table_.events_;
  entry().waiters.push_back(waiter);
  return true;
}

void KeyLeases::dequeue(Waiter& waiter) {
  if (!waiter.is_linked()) return;
  entry_->waiters.erase(entry_->waiters.iterator_to(waiter));
  --table_.commons_.waiters;
}

void KeyLeases::release(Waiter& waiter) {
  dequeue(waiter);
  waiter.listener->settled(waiter);
}

template <typename Test>
void KeyLeases::release_if(Test test, const std::shared_ptr<const SharedValue>& value) {
  if (entry_ == nullptr) return;
  for (auto next = entry_->waiters.begin(); next != entry_->waiters.end();) {
    Waiter& waiter = *next++;
    if (!test(waiter)) continue;
    if (wants_lease(waiter)) waiter.value = value;
    release(waiter);
  }
}

void KeyLeases::answer_all(const std::shared_ptr<const SharedValue>& value) {
  release_if([](const Waiter&) { return true; }, value);
}

Time KeyLeases::next_due() const { return entry_ == nullptr ? kNever : entry_->next_due(now_); }

bool KeyLeases::may_fetch() const {
  return !held_off() && (entry_ == nullptr || (entry_->open.empty() && !fetching()));
}

bool KeyLeases::fetching() const {
  return entry_ != nullptr && entry_->fetch != LeaseEntry::Fetch::kNone;
}

bool KeyLeases::fetch_is_current() const {
  return entry_ != nullptr && entry_->fetch == LeaseEntry::Fetch::kCurrent;
}

void KeyLeases::begin_fetch() { entry().fetch = LeaseEntry::Fetch::kCurrent; }

void KeyLeases::void_fetch() {
  if (fetch_is_current()) entry_->fetch = LeaseEntry::Fetch::kVoided;
}

void KeyLeases::end_fetch() {
  entry().fetch = LeaseEntry::Fetch::kNone;
  release_if([](const Waiter& waiter) { return !wants_lease(waiter); }, nullptr);
}

}  // namespace memlease
