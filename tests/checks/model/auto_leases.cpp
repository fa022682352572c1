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

Outcome Model::auto_fill(Key& key, const Request& request, const Miss& miss, const Reply& reply) {
  key.below.reset();
  for (Waiter& waiter : key.waiters) {
    if (waiter.arrival <= miss.changes) waiter.answer = unstored(request);
  }
  const bool adds = request.verb == Verb::kAdd;
  const bool fresh = key.changes == miss.changes && !miss.held_off && !held_off(key);
  // The server may mistake another key's change for this one's.
  const bool in_doubt = changes_anywhere_ != miss.changes_anywhere;
  if (judge_put(key, request) != kOk || (adds && (!fresh || (in_doubt && reply.outcome != kOk)))) {
    return kNotStored;
  }
  if (!fresh || (in_doubt && !probe_(key))) {
    drop_auto_fill(key, request);
  } else {
    create(key, request, end_of(request.exptime.value_or(0)));
    answer_all(key);
  }
  sync(key);
  return kOk;
}

void Model::drop_auto_fill(Key& key, const Request& request) {
  const Item* item = item_of(key);
  const Item brought = unstored(request);
  const Time cap = options_.gutter_ttl ? now_ + *options_.gutter_ttl : kNever;
  const bool already_there = item != nullptr && item->kind == Item::kNormal &&
                             item->value == brought.value && item->flags == brought.flags &&
                             item->expires <= std::min(brought.expires, cap);
  if (!already_there) bury(key);
}

}  // namespace memlease::checks
