#pragma once

#include <atomic>
#include <deque>

#include "command/command.hpp"
#include "engine/waker.hpp"
#include "store/key_handle.hpp"

namespace memlease {

// One held request, with a place in the queue of each key that it waits for. It belongs to its
// session's thread. Call it with no shard locked, except for enqueue().
class Wait final : private Waiter::Listener {
 public:
  Wait(Store& store, Writer& writer, const Clock& clock, Waker& waker, Time start, Time deadline)
      : store_(store),
        writer_(writer),
        clock_(clock),
        waker_(waker),
        start_(start),
        deadline_(deadline) {}
  // Leaves the queues, and gives back the grants that were not taken.
  ~Wait();
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;

  Waiter& add(const Command& command, Waiter::Wants wants);
  bool enqueue(Waiter& waiter, KeyLeases& leases);
  void note_grant() { granted_ = true; }

  // Returns when to ask again, unless woken before; or nothing, once the wait is over. It is over
  // with a grant on any key, an answer on all, or at the deadline.
  std::optional<Time> poll(Time now);
  // Ends it now. If `keep_grants` is false, they go to other waiters.
  void stop(Time now, bool keep_grants);

  bool over() const { return over_; }
  // Whether its request was ever paused.
  bool paused() const { return paused_; }
  Time start() const { return start_; }
  // The waiters in the order that they were added. For when it is over.
  Waiter& take_next() { return waiters_[taken_++]; }
  bool all_taken() const { return taken_ == waiters_.size(); }

 private:
  void settled(const Waiter& waiter) override;
  void reschedule() override { waker_.wake(); }
  bool ready() const { return granted_ || pending_ == 0; }
  template <typename Visit>
  void for_each_untaken(Time now, Visit visit);

  Store& store_;
  Writer& writer_;
  const Clock& clock_;
  Waker& waker_;
  const Time start_;
  const Time deadline_;
  std::deque<Waiter> waiters_;
  std::size_t taken_ = 0;
  std::atomic<std::size_t> pending_ = 0;
  std::atomic<bool> granted_ = false;
  bool over_ = false;
  bool paused_ = false;
};

}  // namespace memlease
