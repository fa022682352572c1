#pragma once

#include <memory>
#include <string_view>

#include "store/lease_table.hpp"
#include "store/waiter.hpp"

namespace memlease {

struct Lease;

// The lease rules, applied to one key while its shard is locked. It starts by closing the leases
// whose time is up, and ends by giving any lease that has become possible to the longest waiter.
class KeyLeases {
 public:
  enum class Standing { kUnknown, kVoided, kCurrent };

  KeyLeases(LeaseTable& table, std::string_view key, std::uint64_t hash, Time now);
  KeyLeases(LeaseTable& table, LeaseEntry& entry, Time now);
  ~KeyLeases();
  KeyLeases(const KeyLeases&) = delete;
  KeyLeases& operator=(const KeyLeases&) = delete;

  // A token, or kHotMissToken.
  std::uint64_t acquire(bool automatic = false);
  Standing standing(std::uint64_t token) const;
  // Closes an open lease, with no value for anyone.
  void close(std::uint64_t token);
  // Closes an open lease, and gives `value` to the waiters that it is new enough for.
  void fill(std::uint64_t token, const std::shared_ptr<const SharedValue>& value);
  void void_current();
  // Closes automatic leases older than `age`. Returns whether one of them was current.
  bool close_overdue(Duration age);

  bool held_off() const { return held_until() > now_; }
  void hold_off(Time until);
  void end_hold_off();

  bool has_waiters() const;
  // Fails if the server has too many waiters.
  bool enqueue(Waiter& waiter);
  void dequeue(Waiter& waiter);
  void answer_all(const std::shared_ptr<const SharedValue>& value);
  // When a timeout or the end of a hold-off may next let a waiter go on.
  Time next_due() const;

  // A fetch from the warm peer is a lease that only the server holds. Any write voids it.
  bool may_fetch() const;
  bool fetching() const;
  bool fetch_is_current() const;
  void begin_fetch();
  void void_fetch();
  void end_fetch();

 private:
  LeaseEntry& entry();
  Lease* find(std::uint64_t token) const;
  Time held_until() const;
  void apply_time();
  void void_lease(Lease& lease);
  bool may_grant() const;
  std::uint64_t grant(bool automatic);
  void grant_to_longest_waiter();
  void release(Waiter& waiter);
  template <typename Test>
  void release_if(Test test, const std::shared_ptr<const SharedValue>& value);

  LeaseTable& table_;
  LeaseEntry* entry_;
  std::string_view key_;
  std::uint64_t hash_;
  Time now_;
};

}  // namespace memlease
