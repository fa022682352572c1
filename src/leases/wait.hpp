#pragma once

#include <atomic>
#include <vector>

#include "base/waker.hpp"
#include "leases/leases.hpp"

namespace memlease {

// How a wait ended for one key.
struct Answer {
  bool waited = false;
  std::uint64_t token = 0;  // A grant, or kHotMissToken if it must not get one.
  std::shared_ptr<const SharedOffer> value;
};

// One held request, with a place in the queue of each key that it waits for. It belongs to its
// connection's thread. Call it with no KeyLeases alive, except for join().
class Wait final : private Waiter::Listener {
 public:
  // For at most `places` keys. Null if the server has too many waiters.
  static std::unique_ptr<Wait> begin(Leases& leases, std::size_t places, const Clock& clock,
                                     Waker& waker, Time start, Time deadline);
  // Leaves the queues, and gives back the grants that were not taken.
  ~Wait();
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;

  // Takes the lease of the request's key at `position`, or queues for it. Returns whether to go on
  // to further keys: with a grant in hand it has work to do, so two clients never wait for each
  // other.
  bool join(KeyLeases& leases, std::size_t position, bool automatic);

  // It is over with a grant on any key, an answer on all, or at the deadline.
  Pause poll(Time now);
  // Ends it now. If `keep_grants` is false, they go to other waiters.
  void stop(Time now, bool keep_grants);

  bool over() const { return over_; }
  // Whether its request was ever paused.
  bool paused() const { return paused_; }
  Time start() const { return start_; }
  // For each key of the request in turn, once it is over.
  Answer take_next();

 private:
  Wait(Leases& leases, std::size_t places, const Clock& clock, Waker& waker, Time start,
       Time deadline);

  void settled(const Waiter& waiter) override;
  void reschedule() override { waker_.wake(); }
  bool ready() const { return granted_ || pending_ == 0; }
  std::span<Waiter> untaken() { return std::span(waiters_).subspan(taken_); }

  Leases& leases_;
  const std::size_t places_;
  const Clock& clock_;
  Waker& waker_;
  const Time start_;
  const Time deadline_;
  std::vector<Waiter> waiters_;  // It never grows past `places_`, so they never move.
  std::size_t taken_ = 0;
  std::size_t next_position_ = 0;
  std::atomic<std::size_t> pending_ = 0;
  std::atomic<bool> granted_ = false;
  bool over_ = false;
  bool paused_ = false;
};

}  // namespace memlease
