#include "leases/lease_table.hpp"

#include "leases/key_leases.hpp"

namespace memlease {

LeaseTable::LeaseTable(LeaseCommons& commons, std::size_t shard)
    : commons_(commons),
      hold_offs_(commons.hold_offs),
      charge_(commons.heap),
      next_token_(commons.first_token + shard) {}

LeaseTable::~LeaseTable() {
  by_age_.clear();
  by_key_.clear_and_dispose(std::default_delete<LeaseEntry>());
}

std::size_t LeaseTable::footprint(const LeaseEntry& entry) const {
  constexpr std::size_t kMallocOverhead = 48;
  return sizeof entry + sizeof(Lease) * std::min<std::size_t>(commons_.rules.max_fills, 2) +
         entry.key.size() + kMallocOverhead;
}

void LeaseTable::report_heap() {
  charge_.set(bytes_ + hold_offs_.heap_bytes() + (stamps_ ? sizeof(MissStamps) : 0));
}

LeaseEntry* LeaseTable::find(std::string_view key, std::uint64_t hash) {
  const auto found = by_key_.find({hash, key});
  return found == by_key_.end() ? nullptr : &*found;
}

LeaseEntry& LeaseTable::insert(std::string_view key, std::uint64_t hash) {
  // Closing a lease early is safe, since its fill is refused.
  while (bytes_ >= commons_.bytes_per_shard && !by_age_.empty()) erase(by_age_.front());
  LeaseEntry& entry = *new LeaseEntry;
  entry.hash = hash;
  entry.key = key;
  by_key_.insert(entry);
  by_age_.push_back(entry);
  bytes_ += footprint(entry);
  return entry;
}

void LeaseTable::erase(LeaseEntry& entry) {
  assert(entry.waiters.empty() && bytes_ >= footprint(entry));
  const std::unique_ptr<LeaseEntry> owner(&entry);
  counts_.open -= entry.open.size();
  bytes_ -= footprint(entry);
  by_key_.erase(by_key_.iterator_to(entry));
  by_age_.erase(by_age_.iterator_to(entry));
}

void LeaseTable::renew(LeaseEntry& entry) {
  if (entry.waiters.empty()) by_age_.splice(by_age_.end(), by_age_, by_age_.iterator_to(entry));
}

bool LeaseTable::link(LeaseEntry& entry, Waiter& waiter) {
  if (entry.waiters.empty()) {
    if (awaited_bytes_ + footprint(entry) > commons_.bytes_per_shard / 2) return false;
    awaited_bytes_ += footprint(entry);
    by_age_.erase(by_age_.iterator_to(entry));
  }
  entry.waiters.push_back(waiter);
  waiter.entry = &entry;
  waiter.arrival = ++events_;
  ++counts_.waiters;
  return true;
}

void LeaseTable::unlink(Waiter& waiter) {
  LeaseEntry& entry = *std::exchange(waiter.entry, nullptr);
  entry.waiters.erase(entry.waiters.iterator_to(waiter));
  --counts_.waiters;
  if (!entry.waiters.empty()) return;
  awaited_bytes_ -= footprint(entry);
  by_age_.push_back(entry);
}

MissStamps& LeaseTable::stamps() {
  if (!stamps_) stamps_ = std::make_unique<MissStamps>();
  return *stamps_;
}

std::size_t LeaseTable::settle(Time now) {
  const Locked lock(lock_);
  std::size_t work = hold_offs_.expire(now);
  const std::uint64_t floor = commons_.prefixes.floor();
  if (std::exchange(settled_floor_, floor) != floor || now >= next_due_) {
    next_due_ = kNever;
    work += by_key_.size();
    for (auto next = by_key_.begin(); next != by_key_.end();) {
      const KeyLeases settled(*this, *next++, now);
    }
  }
  report_heap();
  return work;
}

void LeaseTable::void_all(Time now) {
  const Locked lock(lock_);
  for (auto next = by_key_.begin(); next != by_key_.end();) {
    KeyLeases(*this, *next++, now).void_current();
  }
  if (stamps_) stamps_->invalidate_all();
}

void LeaseTable::give_back(std::uint64_t hash, std::uint64_t token, bool never_filled, Time now) {
  const Locked lock(lock_);
  for (auto next = by_key_.lower_bound({hash, {}}); next != by_key_.end() && next->hash == hash;) {
    KeyLeases leases(*this, *next++, now);
    if (never_filled && leases.is_current(token)) stamps().note_unfilled(hash, false);
    leases.close(token);
  }
}

Time LeaseTable::poll(Waiter& waiter, Time now) {
  const Locked lock(lock_);
  return waiter.entry == nullptr ? kNever : KeyLeases(*this, *waiter.entry, now).next_due();
}

void LeaseTable::dequeue(Waiter& waiter, Time now) {
  const Locked lock(lock_);
  if (waiter.entry == nullptr) return;
  const KeyLeases settled(*this, *waiter.entry, now);
  if (waiter.entry != nullptr) unlink(waiter);
}

bool LeaseTable::restore_hold_off(std::uint64_t hash, Time until, Time now) {
  const Locked lock(lock_);
  const bool kept = hold_offs_.extend(hash, until, now);
  report_heap();
  return kept;
}

void LeaseTable::visit_hold_offs(Time now, const HoldOffs::Visitor& visit) {
  const Locked lock(lock_);
  hold_offs_.visit(now, visit);
}

void LeaseTable::add_to(LeaseCounts& sum) {
  const Locked lock(lock_);
  sum.grants += counts_.grants;
  sum.voided += counts_.voided;
  sum.timeouts += counts_.timeouts;
  sum.open += counts_.open;
  sum.waiters += counts_.waiters;
}

}  // namespace memlease
