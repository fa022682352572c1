#include "store/lease_table.hpp"

#include <boost/intrusive/set.hpp>

#include "store/key_leases.hpp"
#include "store/lease_entry.hpp"

namespace memlease {
namespace {

namespace intrusive = boost::intrusive;

constexpr std::size_t kWidenedSlots = 64;

struct KeyOfEntry {
  using type = std::pair<std::uint64_t, std::string_view>;
  type operator()(const LeaseEntry& entry) const { return {entry.hash, entry.key}; }
};

std::size_t footprint(const LeaseEntry& entry) {
  constexpr std::size_t kHeapOverhead = 48;
  return sizeof(LeaseEntry) + sizeof(Lease) + entry.key.size() + kHeapOverhead;
}

}  // namespace

struct LeaseTable::Entries {
  // Calls `visit(entry)`, which may erase or renew that entry.
  template <typename Visit>
  void visit_all(Visit visit) {
    for (auto next = by_key.begin(); next != by_key.end();) visit(*next++);
  }

  intrusive::set<LeaseEntry, intrusive::key_of_value<KeyOfEntry>> by_key;
  intrusive::list<LeaseEntry> by_age;
  std::vector<Time> widened;  // Hold-offs that did not fit, by hash.
};

LeaseTable::LeaseTable(LeaseCommons& commons, std::size_t shard)
    : commons_(commons),
      entries_(std::make_unique<Entries>()),
      next_token_(commons.first_token + shard) {}

LeaseTable::~LeaseTable() {
  entries_->by_key.clear();
  entries_->by_age.clear_and_dispose(std::default_delete<LeaseEntry>());
}

LeaseEntry* LeaseTable::find(std::string_view key, std::uint64_t hash) const {
  const auto found = entries_->by_key.find({hash, key});
  return found == entries_->by_key.end() ? nullptr : &*found;
}

LeaseEntry& LeaseTable::insert(std::string_view key, std::uint64_t hash, Time now) {
  shed_oldest(now);
  LeaseEntry& entry = *new LeaseEntry;
  entry.hash = hash;
  entry.key = key;
  entries_->by_key.insert(entry);
  entries_->by_age.push_back(entry);
  bytes_ += footprint(entry);
  publish_bytes();
  return entry;
}

void LeaseTable::erase(LeaseEntry& entry) {
  const std::unique_ptr<LeaseEntry> owner(&entry);
  counts_.open -= entry.open.size();
  bytes_ -= footprint(entry);
  entries_->by_key.erase(entries_->by_key.iterator_to(entry));
  entries_->by_age.erase(entries_->by_age.iterator_to(entry));
  publish_bytes();
}

void LeaseTable::renew(LeaseEntry& entry) {
  auto& by_age = entries_->by_age;
  by_age.splice(by_age.end(), by_age, by_age.iterator_to(entry));
}

// Closing a lease early is safe, since its fill is refused. A hold-off widens instead.
void LeaseTable::shed_oldest(Time now) {
  constexpr int kMaxTries = 8;
  for (int tries = 0; bytes_ >= commons_.shard_budget && tries < kMaxTries; ++tries) {
    LeaseEntry& oldest = entries_->by_age.front();
    if (oldest.awaited()) {
      renew(oldest);
      continue;
    }
    if (oldest.held_until > now) {
      widened_for(oldest.hash) = std::max(widened_for(oldest.hash), oldest.held_until);
      widened_until_ = std::max(widened_until_, oldest.held_until);
    }
    erase(oldest);
  }
}

// In steps, so that a grant and its fill write to nothing that all shards share.
void LeaseTable::publish_bytes() {
  constexpr std::size_t kStep = 2048;
  if (bytes_ < published_bytes_ + kStep && published_bytes_ < bytes_ + kStep) return;
  commons_.bytes += bytes_ - std::exchange(published_bytes_, bytes_);
}

Time& LeaseTable::widened_for(std::uint64_t hash) {
  entries_->widened.resize(kWidenedSlots);
  return entries_->widened[(hash >> 32) % kWidenedSlots];
}

Time LeaseTable::widened_until(std::uint64_t hash) {
  return widened_until_ == Time{} ? Time{} : widened_for(hash);
}

void LeaseTable::hold_off_all(Time until) {
  entries_->widened.resize(kWidenedSlots);
  for (Time& slot : entries_->widened) slot = std::max(slot, until);
  widened_until_ = std::max(widened_until_, until);
}

void LeaseTable::expire(Time now) {
  if (now < next_due_) return;
  next_due_ = kNever;
  entries_->visit_all([&](LeaseEntry& entry) { const KeyLeases settled(*this, entry, now); });
}

void LeaseTable::void_prefix(std::string_view prefix, Time now) {
  entries_->visit_all([&](LeaseEntry& entry) {
    if (entry.key.starts_with(prefix)) KeyLeases(*this, entry, now).void_current();
  });
}

void LeaseTable::visit_hold_offs(Time now, const HoldOffVisitor& visit) const {
  if (widened_until_ > now) visit({}, widened_until_);
  for (const LeaseEntry& entry : entries_->by_age) {
    if (entry.held_until > now) visit(entry.key, entry.held_until);
  }
}

}  // namespace memlease
