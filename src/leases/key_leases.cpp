#include "leases/key_leases.hpp"

#include "command/result.hpp"

namespace memlease {
namespace {

// Each shard counts in steps of the most shards that there can be, so tokens never repeat.
constexpr std::uint64_t kTokenStep = 1 << 16;

}  // namespace

KeyLeases::KeyLeases(LeaseTable& table, std::string_view key, std::uint64_t hash, Time now)
    : table_(table), key_(key), hash_(hash), now_(now), owns_lock_(true) {
  table_.lock_.lock();
  entry_ = table_.find(key, hash);
  catch_up();
}

KeyLeases::KeyLeases(LeaseTable& table, LeaseEntry& entry, Time now)
    : table_(table),
      entry_(&entry),
      key_(entry.key),
      hash_(entry.hash),
      now_(now),
      owns_lock_(false) {
  catch_up();
}

KeyLeases::~KeyLeases() {
  if (entry_ != nullptr) {
    grant_to_longest_waiter();
    assert(entry_->open.size() <= table_.commons_.rules.max_fills);
    assert(entry_->waiters.empty() || !may_grant());
    table_.next_due_ = std::min(table_.next_due_, entry_->next_due());
    if (entry_->open.empty()) table_.erase(*entry_);
  }
  table_.report_heap();
  if (owns_lock_) table_.lock_.unlock();
}

void KeyLeases::catch_up() {
  held_until_ = table_.hold_offs_.end_of(hash_);
  if (entry_ == nullptr) return;
  const auto timed_out =
      std::erase_if(entry_->open, [&](const Lease& lease) { return lease.expires <= now_; });
  table_.counts_.timeouts += timed_out;
  table_.counts_.open -= timed_out;
  if (any_open() && entry_->open.back().current()) {
    Lease& lease = entry_->open.back();
    const PrefixDeletes& prefixes = table_.commons_.prefixes;
    const std::uint64_t floor_seen = std::exchange(lease.prefix_floor, prefixes.floor());
    if (lease.current_until <= now_ || prefixes.covers(key_, floor_seen + 1)) void_lease(lease);
  }
  grant_to_longest_waiter();
}

bool KeyLeases::may_grant() const {
  if (!any_open()) return true;
  return entry_->open.size() < table_.commons_.rules.max_fills && !entry_->open.back().current();
}

std::uint64_t KeyLeases::grant(bool automatic) {
  const std::uint64_t token = table_.next_token_ += kTokenStep;
  if (entry_ == nullptr) entry_ = &table_.insert(key_, hash_);
  entry_->open.push_back({.token = token,
                          .expires = now_ + table_.commons_.rules.timeout,
                          .current_until = held_off() ? held_until_ : kNever,
                          .prefix_floor = table_.commons_.prefixes.floor(),
                          .automatic = automatic});
  table_.renew(*entry_);
  ++table_.counts_.grants;
  ++table_.counts_.open;
  return token;
}

std::uint64_t KeyLeases::acquire(bool automatic) {
  table_.lock_.assert_held();
  grant_to_longest_waiter();
  return may_grant() ? grant(automatic) : kHotMissToken;
}

void KeyLeases::grant_to_longest_waiter() {
  if (entry_ == nullptr || entry_->waiters.empty() || !may_grant()) return;
  Waiter& longest = entry_->waiters.front();
  longest.token = grant(longest.automatic);
  table_.unlink(longest);
  longest.listener->settled(longest);
}

Lease* KeyLeases::find(std::uint64_t token) const {
  if (entry_ == nullptr) return nullptr;
  const auto found = std::ranges::find(entry_->open, token, &Lease::token);
  return found == entry_->open.end() ? nullptr : &*found;
}

bool KeyLeases::is_current(std::uint64_t token) const {
  const Lease* lease = find(token);
  return lease != nullptr && lease->current();
}

void KeyLeases::close(std::uint64_t token) {
  table_.lock_.assert_held();
  if (entry_ == nullptr) return;
  table_.counts_.open -=
      std::erase_if(entry_->open, [&](const Lease& lease) { return lease.token == token; });
}

void KeyLeases::void_lease(Lease& lease) {
  lease.voided_at = ++table_.events_;
  ++table_.counts_.voided;
}

void KeyLeases::void_current() {
  table_.lock_.assert_held();
  if (any_open() && entry_->open.back().current()) void_lease(entry_->open.back());
}

// If waiters hold too many copies already, these get none, and look again.
void KeyLeases::answer(std::uint64_t arrived_before, const Offer& offer) {
  std::shared_ptr<const SharedOffer> shared;
  Budget& budget = table_.commons_.offered_bytes;
  while (entry_ != nullptr && !entry_->waiters.empty() &&
         entry_->waiters.front().arrival < arrived_before) {
    if (!shared && !budget.exhausted()) shared = std::make_shared<SharedOffer>(offer, budget);
    Waiter& waiter = entry_->waiters.front();
    waiter.value = shared;
    table_.unlink(waiter);
    waiter.listener->settled(waiter);
  }
}

void KeyLeases::note_write(const Write& write, const std::optional<Offer>& offer) {
  table_.lock_.assert_held();
  const bool changed = write.kind == Write::kChange || write.kind == Write::kSet;
  if (changed || write.kind == Write::kAutoFill) {
    close(write.token);
    void_current();
    if (offer) answer(Lease::kCurrent, *offer);
  } else if (const Lease* lease = find(write.token)) {
    const bool shareable = write.kind == Write::kFill || !table_.commons_.offered_bytes.exhausted();
    if (offer && shareable) answer(lease->voided_at, *offer);
    close(write.token);
  }
  if (write.kind == Write::kSet && offer && held_off()) {
    table_.hold_offs_.end(hash_);
    held_until_ = {};
  }
  if (!table_.stamps_) return;
  if (changed) table_.stamps_->note_invalidation(hash_);
  if (offer || write.kind == Write::kDroppedFill) table_.stamps_->note_filled(hash_);
}

bool KeyLeases::hold_off(Time until) {
  table_.lock_.assert_held();
  if (until <= now_) return true;
  if (!table_.hold_offs_.extend(hash_, until, now_)) return false;
  held_until_ = std::max(held_until_, until);
  if (entry_ != nullptr) {
    for (Waiter& waiter : entry_->waiters) waiter.listener->reschedule();
  }
  return true;
}

bool KeyLeases::enqueue(Waiter& waiter) {
  table_.lock_.assert_held();
  assert(!may_grant());
  return table_.link(*entry_, waiter);
}

Time KeyLeases::next_due() const {
  return std::min(entry_->next_due(), held_off() ? held_until_ : kNever);
}

KeyLeases::Mark KeyLeases::mark_miss() {
  table_.lock_.assert_held();
  return {table_.stamps().note_miss(hash_), table_.commons_.prefixes.floor()};
}

bool KeyLeases::changed_since(const Mark& mark) {
  table_.lock_.assert_held();
  return table_.stamps().invalidated_since(hash_, mark.stamp) ||
         table_.commons_.prefixes.may_have_deleted(key_, mark.prefix_floor);
}

bool KeyLeases::goes_unfilled(Duration patience) {
  table_.lock_.assert_held();
  MissStamps& stamps = table_.stamps();
  if (entry_ == nullptr) return stamps.barren(hash_);
  const auto closed = std::erase_if(entry_->open, [&](const Lease& lease) {
    const Time granted = lease.expires - table_.commons_.rules.timeout;
    const bool overdue = lease.automatic && granted + patience < now_;
    if (overdue && lease.current()) stamps.note_unfilled(hash_, true);
    return overdue;
  });
  table_.counts_.timeouts += closed;
  table_.counts_.open -= closed;
  return stamps.barren(hash_);
}

}  // namespace memlease
