// The one way to the lower tiers.
//
// 1. A command that needs a key's old state has it brought in, and then runs by the ordinary rules.
//    Any other write only has the lower copies forgotten.
// 2. Misses on a key share one fetch.
// 3. A write that overtakes a fetch voids it, and so wins.
#pragma once

#include <algorithm>
#include <atomic>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/budget.hpp"
#include "tiers/tier.hpp"

namespace memlease {

// What one connection awaits from the tiers.
class TierWait {
 public:
  explicit TierWait(Waker& waker) : waker_(waker) {}
  ~TierWait();
  TierWait(const TierWait&) = delete;
  TierWait& operator=(const TierWait&) = delete;

  // It is over once every fetch has ended, or the tiers' patience has.
  Pause await_fetches(Time now);

  // Whether replies must be held, because a tier may still show others what was overwritten.
  bool unconfirmed() const { return unconfirmed_; }
  // Looks again. If they are still unconfirmed, the connection is woken when they are not.
  void confirm() { unconfirmed_ = unconfirmed_ && !writes_->finished(); }

 private:
  friend class Tiers;

  Waker& waker_;
  std::shared_ptr<Countdown> fetches_;
  std::shared_ptr<Countdown> writes_;
  Time deadline_{};
  bool unconfirmed_ = false;
};

// Thread-safe. A call that names a key needs that key's lock, unless it says otherwise.
class Tiers {
 public:
  explicit Tiers(Budget& heap) : charge_(heap) {}

  // Before the threads start. Earlier ones are asked first.
  void add(Tier& tier) { tiers_.push_back(&tier); }
  bool active() const {
    return !tiers_.empty() && (in_flight_ != 0 || std::ranges::any_of(tiers_, &Tier::active));
  }

  // Starts a fetch, unless one is under way. `wait`, if given, then awaits it.
  void fetch(std::string_view key, std::uint64_t hash, TierWait* wait, Time now);
  // Whether the value of the key's fetch may be stored.
  bool is_current(std::string_view key);
  // Needs no lock.
  void end_fetch(std::string_view key);

  void forget(std::string_view key, std::uint64_t hash, TierWait* wait);
  // Needs no lock.
  void forget_prefix(std::string_view prefix);

 private:
  struct Fetch {
    Duration patience;
    bool current = true;
    std::vector<std::shared_ptr<Countdown>> awaited_by;
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void account(std::ptrdiff_t bytes) REQUIRES(mutex_);

  std::vector<Tier*> tiers_;
  std::atomic<std::size_t> in_flight_ = 0;
  Mutex mutex_;
  std::unordered_map<std::string, Fetch, Hash, std::equal_to<>> fetches_ GUARDED_BY(mutex_);
  std::size_t bytes_ GUARDED_BY(mutex_) = 0;
  Charge charge_ GUARDED_BY(mutex_);
};

}  // namespace memlease
