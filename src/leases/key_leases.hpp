// The lease rules, applied to one key. These hold whenever no KeyLeases is alive:
//
// 1. At most `max_fills` leases are open, and only the newest can be current.
// 2. If anyone waits, no lease can be granted.
// 3. A value under a lease reaches only waiters that arrived before that lease was voided.
// 4. During a hold-off no fill is stored, and its end voids the current lease.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "leases/lease_table.hpp"

namespace memlease {

// What a command did to a key, as the lease rules see it.
struct Write {
  enum Kind : std::uint8_t {
    kChange,       // Shows that the data changed, whether or not it stored anything.
    kSet,          // The same, by a value that builds on no other. It ends a hold-off.
    kFill,         // Stored under the current lease.
    kAutoFill,     // Stored after a plain miss, with no change since.
    kRefusedFill,  // Stored nothing, and says nothing of the data.
    kDroppedFill,  // The same, but it may have removed an older value.
    kTouch,        // Only moved the end of the value's life.
  };

  Kind kind = kChange;
  std::uint64_t token = 0;  // The lease that it closes.
};

// It starts by applying time and prefix deletes to the key, and ends by giving any lease that has
// become possible to the longest waiter.
class KeyLeases {
 public:
  // What a miss saw, to tell later whether the key has changed.
  struct Mark {
    MissStamps::Stamp stamp = 0;
    std::uint64_t prefix_floor = 0;
  };

  // Locks the table for as long as this lives.
  KeyLeases(LeaseTable& table, std::string_view key, std::uint64_t hash, Time now) HOLDS_FOR_LIFE;
  ~KeyLeases() HOLDS_FOR_LIFE;
  KeyLeases(const KeyLeases&) = delete;
  KeyLeases& operator=(const KeyLeases&) = delete;

  std::uint64_t hash() const { return hash_; }

  // A token, or kHotMissToken.
  std::uint64_t acquire(bool automatic = false);
  bool any_open() const { return entry_ != nullptr && !entry_->open.empty(); }
  bool is_current(std::uint64_t token) const;
  bool accepts_fill(std::uint64_t token) const { return is_current(token) && !held_off(); }
  // Closes an open lease, with no value for anyone.
  void close(std::uint64_t token);
  // `offer` is the value that the write left, or for a fill that was not stored, the one it
  // brought.
  void note_write(const Write& write, const std::optional<Offer>& offer);

  bool held_off() const { return held_until_ > now_; }
  // Fails if the server has too many.
  [[nodiscard]] bool hold_off(Time until);

  // For a key whose lease could not be had. Fails if too many of the shard's keys have waiters.
  bool enqueue(Waiter& waiter);

  // The rest is for auto-lease.

  Mark mark_miss();
  // It errs towards yes.
  bool changed_since(const Mark& mark);
  // Whether the key's misses have been going unfilled. Closes automatic leases older than
  // `patience`.
  bool goes_unfilled(Duration patience);

 private:
  friend class LeaseTable;

  // The table must be locked already.
  KeyLeases(LeaseTable& table, LeaseEntry& entry, Time now) HOLDS_FOR_LIFE;

  // When a timeout or the end of a hold-off may next let a waiter go on.
  Time next_due() const;
  void void_current();
  Lease* find(std::uint64_t token) const;
  bool may_grant() const;
  void catch_up() REQUIRES(table_.lock_);
  void void_lease(Lease& lease) REQUIRES(table_.lock_);
  std::uint64_t grant(bool automatic) REQUIRES(table_.lock_);
  void grant_to_longest_waiter() REQUIRES(table_.lock_);
  void answer(std::uint64_t arrived_before, const Offer& offer) REQUIRES(table_.lock_);

  LeaseTable& table_;
  LeaseEntry* entry_ = nullptr;
  const std::string_view key_;
  const std::uint64_t hash_;
  const Time now_;
  Time held_until_{};
  const bool owns_lock_;
};

}  // namespace memlease
