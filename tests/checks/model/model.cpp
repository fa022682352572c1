// Model: time, items, and what spans keys.

#include "model/model.hpp"

#include <algorithm>

#include "violation.hpp"

namespace memlease::checks {

Model::Model(CacheOptions options, const std::vector<std::string>& names, bool roomy, Time start,
             Probe probe)
    : options_(std::move(options)),
      roomy_(roomy),
      probe_(std::move(probe)),
      start_(start),
      now_(start) {
  keys_.reserve(names.size());
  for (const std::string& name : names) {
    Key& key = keys_.emplace_back(Key{.name = name});
    for (const std::string& prefix : options_.auto_lease_patterns) {
      key.automatic = key.automatic || name.starts_with(prefix);
    }
    if (key.automatic) key.misses.resize(kClients);
  }
}

void Model::run(std::size_t client, Key& key, const Request& request, const Reply* reply) {
  settle(key);
  if (request.verb == Verb::kLeaseGet || request.verb == Verb::kLeaseWait) {
    lease_read(client, key, request, reply);
  } else if (key.automatic && request.verb == Verb::kGet && !request.create) {
    auto_read(client, key, request, reply);
  } else if (reply == nullptr) {
    violate("it is held, and may not wait");
  } else if (request.reads()) {
    read(key, request, *reply);
  } else {
    write(client, key, request, *reply);
  }
  settle(key);
  recount(key);
}

void Model::run_keyless(const Request& request) {
  if (request.verb == Verb::kDeletePrefix) return flush(request.key);
  for (Key& key : keys_) key.below.reset();
  flush_at_ = request.exptime > 0 ? end_of(*request.exptime) : now_;
  advance({});
}

void Model::advance(Duration by) {
  now_ += by;
  if (now_ < flush_at_) return;
  flush_at_ = kNever;
  flush({});
}

void Model::flush(std::string_view prefix) {
  ++changes_anywhere_;
  for (Key& key : keys_) {
    if (!key.name.starts_with(prefix)) continue;
    settle(key);
    evict(key);
    note_change(key);
    settle(key);
  }
}

void Model::disconnect(std::size_t client) {
  for (Key& key : keys_) {
    std::erase_if(key.waiters, [&](const Waiter& waiter) { return waiter.client == client; });
    if (key.automatic) key.misses[client].reset();
  }
}

void Model::restart(Duration downtime) {
  start_ = now_ += downtime;
  const bool flushed = now_ >= flush_at_;
  if (flushed) flush_at_ = kNever;
  for (Key& key : keys_) {
    key.leases.clear();
    key.below.reset();
    Item* item = item_of(key);
    if (item == nullptr || flushed || item->kind == Item::kDeleted) {
      evict(key);
      continue;
    }
    if (options_.gutter_ttl) item->cap = item->expires;
    set_expires(*item, item->expires);
  }
}

void Model::sync(Key& key) {
  const Item* item = item_of(key);
  const bool expected = item != nullptr && item->kind != Item::kDeleted;
  const bool found = probe_(key);
  require(expected || !found, "the server has {}, which is gone", key.name);
  if (!expected || found) return;
  require(!roomy_, "{} is lost, though the live data fits", key.name);
  evict(key);
}

void Model::evict(Key& key) {
  key.item.reset();
  recount(key);
}

void Model::recount(Key& key) {
  constexpr std::size_t kOverhead = 64;
  footprint_ -= key.footprint;
  key.footprint = key.item ? (key.name.size() + key.item->value.size()) * 5 / 4 + kOverhead : 0;
  footprint_ += key.footprint;
}

Time Model::end_of(std::int64_t exptime) const {
  const std::chrono::seconds seconds(exptime);
  if (exptime == 0) return kNever;
  return seconds <= std::chrono::days(30) ? now_ + seconds : seconds;
}

void Model::set_expires(Item& item, Time time) const {
  constexpr Duration kTick = std::chrono::milliseconds(40);
  item.expires = std::min(time, item.cap);
  if (item.expires != kNever && item.expires > start_) {
    item.expires -= (item.expires - start_) % kTick;
  }
}

Model::Item* Model::item_of(Key& key) const {
  if (key.item && key.item->expires <= now_) key.item.reset();
  return key.item ? &*key.item : nullptr;
}

Model::Item* Model::visible(Key& key, const Request& request) const {
  Item* item = item_of(key);
  if (item == nullptr || item->kind == Item::kDeleted) return nullptr;
  return item->kind == Item::kNormal || request.meta() ? item : nullptr;
}

Model::Item& Model::create(Key& key, const Request& request, Time expires) {
  Item& item = key.item ? *key.item : key.item.emplace(Item{});
  item.value = request.value;
  item.flags = request.flags;
  item.cap = options_.gutter_ttl ? now_ + *options_.gutter_ttl : kNever;
  item.kind = Item::kNormal;
  rewrite(item, request);
  set_expires(item, expires);
  return item;
}

// What is built on an invalid value is invalid too.
void Model::rewrite(Item& item, const Request& request) {
  item.cas = request.own_cas;
  if (item.kind == Item::kInvalid) return;
  item.kind = Item::kNormal;
  item.refresh_taken = false;
}

void Model::bury(Key& key) {
  Item* item = item_of(key);
  if (item == nullptr || item->kind == Item::kDeleted) return;
  const Duration kept = item->kind == Item::kNormal ? options_.stale_for : Duration::zero();
  item->kind = Item::kDeleted;
  set_expires(*item, std::min(item->expires, now_ + kept));
  item_of(key);
}

}  // namespace memlease::checks
