#include "engine/wait.hpp"

namespace memlease {

Wait::~Wait() {
  if (!all_taken()) stop(clock_.now(), false);
}

template <typename Visit>
void Wait::for_each_untaken(Time now, Visit visit) {
  for (std::size_t i = taken_; i < waiters_.size(); ++i) {
    Waiter& waiter = waiters_[i];
    KeyHandle key(store_, writer_, waiter.key, waiter.hash, now);
    KeyLeases leases = key.leases();
    visit(waiter, leases);
  }
}

Waiter& Wait::add(const Command& command, Waiter::Wants wants) {
  Waiter& waiter = waiters_.emplace_back();
  waiter.key = command.key;
  waiter.hash = command.hash;
  waiter.listener = this;
  waiter.wants = wants;
  return waiter;
}

bool Wait::enqueue(Waiter& waiter, KeyLeases& leases) {
  if (!leases.enqueue(waiter)) return false;
  ++pending_;
  return true;
}

void Wait::settled(const Waiter& waiter) {
  if (waiter.token != 0) granted_ = true;
  --pending_;
  if (ready()) waker_.wake();
}

std::optional<Time> Wait::poll(Time now) {
  if (over_) return std::nullopt;
  Time due = deadline_;
  if (!ready()) {
    for_each_untaken(now, [&](const Waiter& waiter, const KeyLeases& leases) {
      if (waiter.is_linked()) due = std::min(due, leases.next_due());
    });
  }
  if (ready() || now >= deadline_) {
    stop(now, true);
    return std::nullopt;
  }
  paused_ = true;
  return due;
}

void Wait::stop(Time now, bool keep_grants) {
  over_ = true;
  for_each_untaken(now, [](Waiter& waiter, KeyLeases& leases) { leases.dequeue(waiter); });
  if (keep_grants || !granted_) return;
  for_each_untaken(
      now, [](Waiter& waiter, KeyLeases& leases) { leases.close(std::exchange(waiter.token, 0)); });
}

}  // namespace memlease
