// Model: --auto-lease. Who holds the lease is left open; what may be stored and served is not.

#include "model/model.hpp"
#include "violation.hpp"

namespace memlease::checks {

using enum Outcome;

void Model::auto_read(std::size_t client, Key& key, const Request& request, const Reply* reply) {
  const Waiter waiter{client, key.changes, now_ + options_.auto_lease_wait};
  if (reply != nullptr) return expect_auto_answer(key, request, *reply, waiter);
  bool others_may_fill = !key.waiters.empty();  // One may just have been granted the lease.
  for (std::size_t other = 0; other < kClients; ++other) {
    others_may_fill = others_may_fill || (other != client && key.misses[other]);
  }
  require(visible(key, request) == nullptr && others_may_fill, "it is held, for no one's fill");
  key.waiters.push_back(waiter);
}

void Model::expect_auto_answer(Key& key, const Request& request, const Reply& reply,
                               const Waiter& waiter) {
  std::optional<Miss>& miss = key.misses[waiter.client];
  miss.reset();
  if (visible(key, request) == nullptr) {
    if (reply.outcome == kOk && waiter.answer) return expect_value(reply, *waiter.answer);
    miss = {key.changes, changes_anywhere_, held_off(key)};
  }
  read(key, request, reply);
}

Outcome Model::auto_fill(Key& key, const Request& request, const Miss& miss) {
  for (Waiter& waiter : key.waiters) {
    if (waiter.arrival <= miss.changes) waiter.answer = unstored(request);
  }
  if (judge_put(key, request) != kOk) return kNotStored;

  if (key.changes == miss.changes && !miss.held_off) {
    create(key, request, end_of(request.exptime.value_or(0)));
    answer_all(key);
    if (changes_anywhere_ == miss.changes_anywhere) {
      sync(key);
    } else if (!probe_(key)) {  // The server may mistake another key's change for this one's.
      key.item.reset();
    }
  } else {
    bury(key);
    sync(key);
  }
  return kOk;
}

}  // namespace memlease::checks
