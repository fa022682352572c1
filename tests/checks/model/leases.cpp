// Model: leases, waiters and stale values.

#include <algorithm>

#include "model/model.hpp"
#include "violation.hpp"

namespace memlease::checks {

using enum Outcome;

bool Model::may_grant(const Key& key) const {
  return key.leases.size() < options_.leases.max_fills &&
         std::ranges::count(key.leases, Lease::kCurrent, &Lease::voided_by) == 0;
}

void Model::grant(Key& key, std::size_t client) {
  key.leases.push_back({.holder = client,
                        .expires = now_ + options_.leases.timeout,
                        .current_until = held_off(key) ? key.held_until : kNever});
}

// Applies what time has done, and gives any lease that is possible to the longest waiter.
void Model::settle(Key& key) {
  if (key.automatic || (key.leases.empty() && key.waiters.empty())) return;
  std::erase_if(key.leases, [&](const Lease& lease) { return lease.expires <= now_; });
  if (!key.leases.empty() && key.leases.back().voided_by == Lease::kCurrent &&
      key.leases.back().current_until <= now_) {
    void_current(key);
  }
  const auto longest = std::ranges::find_if(key.waiters, &Waiter::queued);
  if (longest == key.waiters.end() || !may_grant(key)) return;
  longest->granted = true;
  grant(key, longest->client);
}

void Model::void_current(Key& key) {
  ++key.changes;
  for (Lease& lease : key.leases) lease.voided_by = std::min(lease.voided_by, key.changes);
}

void Model::note_change(Key& key) {
  ++changes_anywhere_;
  key.below.reset();
  void_current(key);
}

// After a write. Returns whether it stored a value.
bool Model::answer_all(Key& key) const {
  const Item* item = item_of(key);
  if (item == nullptr || item->kind != Item::kNormal) return false;
  for (Waiter& waiter : key.waiters) waiter.answer = *item;
  return true;
}

// What a fill gives to waiters, if it is not stored.
Model::Item Model::unstored(const Request& request) const {
  return {.value = std::string(request.value),
          .flags = request.flags,
          .expires = end_of(request.exptime.value_or(0))};
}

void Model::lease_read(std::size_t client, Key& key, const Request& request, const Reply* reply) {
  const Duration patience = std::chrono::milliseconds(request.amount);
  const Waiter waiter{client, key.changes, now_ + std::min(patience, options_.leases.timeout)};
  if (visible(key, request) == nullptr && !may_grant(key) && waiter.deadline > now_) {
    require(reply == nullptr, "it is answered, and should wait");
    key.waiters.push_back(waiter);
    return;
  }
  require(reply != nullptr, "it is held, and should be answered");
  expect_lease_answer(key, request, *reply, waiter);
}

void Model::resume(std::size_t client, Key& key, const Request& request, const Reply* reply) {
  settle(key);
  const auto place = std::ranges::find(key.waiters, client, &Waiter::client);
  const bool answered = key.automatic
                            ? visible(key, request) != nullptr && key.item->kind == Item::kNormal
                            : !place->queued();
  if (reply == nullptr) {
    require(!answered && now_ < place->deadline, "it is still held, and should be answered");
    return;
  }
  const Waiter waiter = std::move(*place);
  key.waiters.erase(place);
  if (key.automatic) {
    expect_auto_answer(key, request, *reply, waiter);
  } else {
    require(answered || now_ >= waiter.deadline, "it is answered, and should wait on");
    expect_lease_answer(key, request, *reply, waiter);
  }
  recount(key);
}

void Model::expect_lease_answer(Key& key, const Request& request, const Reply& reply,
                                const Waiter& waiter) {
  if (visible(key, request) != nullptr) return expect_item(key, request, reply);
  if (waiter.answer && waiter.answer->expires > now_) {
    expect_outcome(reply, kOk);
    return expect_value(reply, *waiter.answer);
  }
  const bool granted = waiter.granted || may_grant(key);
  expect_outcome(reply, granted ? kGrant : kHotMiss);
  if (granted) {
    if (!waiter.granted) grant(key, waiter.client);
    require(reply.number != key.last_token, "a token is used again");
    const auto lease = std::ranges::find_if(key.leases, [&](const Lease& open) {
      return open.token == 0 && open.holder == waiter.client;
    });
    lease->token = key.last_token = reply.number;
  }

  if (key.item && key.item->kind == Item::kDeleted) {
    if (roomy_ || !reply.value.empty() || reply.flags != 0) return expect_value(reply, *key.item);
  }
  expect_value(reply, {});
}

Outcome Model::fill(Key& key, const Request& request) {
  const auto lease = std::ranges::find(key.leases, request.token, &Lease::token);
  if (lease == key.leases.end()) return kNotStored;
  const std::uint64_t voided_by = lease->voided_by;
  key.leases.erase(lease);

  const bool accepted = voided_by == Lease::kCurrent && !held_off(key);
  const Time expires = end_of(request.exptime.value_or(0));
  if (expires <= now_) return accepted ? kOk : kNotStored;
  if (accepted) {
    create(key, request, expires);
    key.below.reset();
  }
  for (Waiter& waiter : key.waiters) {
    if (waiter.arrival < voided_by) waiter.answer = accepted ? *key.item : unstored(request);
  }
  return accepted ? kOk : kNotStored;
}

}  // namespace memlease::checks
