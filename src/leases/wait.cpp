#include "leases/wait.hpp"

#include "command/result.hpp"

namespace memlease {

std::unique_ptr<Wait> Wait::begin(Leases& leases, std::size_t places, const Clock& clock,
                                  Waker& waker, Time start, Time deadline) {
  if (!leases.commons().waiters.try_take(places)) return nullptr;
  return std::unique_ptr<Wait>(new Wait(leases, places, clock, waker, start, deadline));
}

Wait::Wait(Leases& leases, std::size_t places, const Clock& clock, Waker& waker, Time start,
           Time deadline)
    : leases_(leases),
      places_(places),
      clock_(clock),
      waker_(waker),
      start_(start),
      deadline_(deadline) {
  waiters_.reserve(places);
  leases_.commons().heap.take(places * sizeof(Waiter));
}

Wait::~Wait() {
  if (!untaken().empty()) stop(clock_.now(), false);
  leases_.commons().waiters.give_back(places_);
  leases_.commons().heap.give_back(places_ * sizeof(Waiter));
}

bool Wait::join(KeyLeases& leases, std::size_t position, bool automatic) {
  assert(waiters_.size() < places_);
  Waiter& waiter = waiters_.emplace_back();
  waiter.listener = this;
  waiter.hash = leases.hash();
  waiter.position = static_cast<std::uint32_t>(position);
  waiter.automatic = automatic;
  if (const std::uint64_t token = leases.acquire(automatic); token != kHotMissToken) {
    waiter.token = token;
    granted_ = true;
    return false;
  }
  if (leases.enqueue(waiter)) ++pending_;
  return waiters_.size() < places_;
}

void Wait::settled(const Waiter& waiter) {
  if (waiter.token != 0) granted_ = true;
  --pending_;
  if (ready()) waker_.wake();
}

Pause Wait::poll(Time now) {
  if (over_) return kDone;
  Time due = deadline_;
  for (Waiter& waiter : untaken()) {
    if (ready()) break;
    due = std::min(due, leases_.table_for(waiter.hash).poll(waiter, now));
  }
  if (ready() || now >= deadline_) {
    stop(now, true);
    return kDone;
  }
  paused_ = true;
  return due;
}

void Wait::stop(Time now, bool keep_grants) {
  over_ = true;
  for (Waiter& waiter : untaken()) leases_.table_for(waiter.hash).dequeue(waiter, now);
  if (keep_grants) return;
  for (Waiter& waiter : untaken()) {
    if (waiter.token == 0) continue;
    leases_.table_for(waiter.hash)
        .give_back(waiter.hash, std::exchange(waiter.token, 0), false, now);
  }
}

Answer Wait::take_next() {
  assert(over_);
  const std::size_t position = next_position_++;
  if (untaken().empty() || untaken().front().position != position) return {.waited = true};
  Waiter& waiter = waiters_[taken_++];
  return {true, waiter.token, std::move(waiter.value)};
}

}  // namespace memlease
