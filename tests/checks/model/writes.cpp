// Model: the storage commands, delete and arithmetic.

#include <charconv>

#include "model/model.hpp"
#include "violation.hpp"

namespace memlease::checks {

using enum Outcome;

bool Model::too_large(const Key& key, std::size_t size, std::uint32_t flags) const {
  constexpr std::size_t kMemcachedOverhead = 59;
  return key.name.size() + size + kMemcachedOverhead + (flags != 0 ? 4 : 0) >
         options_.max_item_size;
}

void Model::write(std::size_t client, Key& key, const Request& request, const Reply& reply) {
  const bool may_fill = key.automatic && request.verb <= Verb::kAdd && request.cas == 0;
  const bool oversized = too_large(key, request.value.size(), request.flags);
  if (oversized || (reply.outcome == kNoMemory && !options_.may_evict && !roomy_)) {
    expect_outcome(reply, oversized ? kTooLarge : kNoMemory);
    if (may_fill) key.misses[client].reset();
    return refuse(key, request);
  }
  if (request.verb == Verb::kFill) return expect_outcome(reply, fill(key, request));

  if (may_fill) {
    const std::optional<Miss> miss = std::exchange(key.misses[client], std::nullopt);
    if (miss && end_of(request.exptime.value_or(0)) > now_) {
      return expect_outcome(reply, auto_fill(key, request, *miss, reply));
    }
  }

  const Outcome outcome = request.puts()     ? put(key, request)
                          : request.counts() ? count(key, request, reply)
                                             : remove(key, request);
  expect_outcome(reply, outcome);
  note_change(key);
  if (outcome != kOk || !answer_all(key)) return;
  expect_cas(key, reply);
  if (request.verb == Verb::kSet) key.held_until = {};
}

// A value that was meant to be replaced must not be served again.
void Model::refuse(Key& key, const Request& request) {
  if (request.verb == Verb::kFill) {
    std::erase_if(key.leases, [&](const Lease& lease) { return lease.token == request.token; });
    return;
  }
  if (request.meta() || (request.verb == Verb::kSet && request.cas == 0)) key.item.reset();
  note_change(key);
}

Outcome Model::judge_put(Key& key, const Request& request) const {
  const Item* old = visible(key, request);
  const bool fills = old == nullptr || old->kind != Item::kNormal;
  const Outcome unless_held_off = fills && held_off(key) ? kNotStored : kOk;
  if (request.verb == Verb::kAdd) return old != nullptr ? kNotStored : unless_held_off;
  if (request.joins()) {
    if (old == nullptr) return request.create ? unless_held_off : kNotStored;
    if (request.cas != 0 && request.cas != old->cas) return kExists;
    return too_large(key, old->value.size() + request.value.size(), old->flags) ? kNotStored
                                                                                : unless_held_off;
  }
  if (request.cas == 0 && request.verb == Verb::kSet) return kOk;
  if (request.cas == 0) return old == nullptr ? kNotStored : unless_held_off;

  if (old == nullptr) return kNotFound;
  const bool older = request.cas < (old->cas != 0 ? old->cas : kOwnCasStart);
  if (request.cas != old->cas && !(request.invalidate && older)) return kExists;
  return unless_held_off;
}

Outcome Model::put(Key& key, const Request& request) {
  Item* old = visible(key, request);
  if (const Outcome outcome = judge_put(key, request); outcome != kOk) {
    if (old == nullptr && (request.cas == 0 || request.joins())) outdate_hidden(key);
    return outcome;
  }
  const Time expires = end_of((request.joins() ? request.create : request.exptime).value_or(0));
  if (request.joins() && old != nullptr) {
    old->value.insert(request.verb == Verb::kAppend ? old->value.size() : 0, request.value);
    rewrite(*old, request);
  } else if (request.cas != 0 && !request.joins() && request.cas != old->cas) {
    const bool refresh_taken = old->refresh_taken;
    Item& outdated = create(key, request, old->expires);
    outdated.kind = Item::kInvalid;
    outdated.refresh_taken = refresh_taken;
  } else if (expires <= now_) {
    bury(key);
  } else {
    create(key, request, expires);
  }
  return kOk;
}

Outcome Model::remove(Key& key, const Request& request) {
  if (!request.meta() && request.exptime > 0) {
    key.held_until = std::max(key.held_until, end_of(*request.exptime));
  }
  Item* item = visible(key, request);
  if (item != nullptr && request.cas != 0 && request.cas != item->cas) return kExists;
  const bool stays = request.invalidate || (request.empty && !held_off(key));
  if (item == nullptr || !stays) {
    bury(key);
    return item == nullptr ? kNotFound : kOk;
  }
  if (request.empty) create(key, request, kNever);
  if (request.exptime) set_expires(*item, end_of(*request.exptime));
  item->cas = request.own_cas;
  item->kind = request.invalidate ? Item::kInvalid : Item::kNormal;
  item->refresh_taken = false;
  if (!options_.may_evict) sync(key);  // With no room to mark it, it just goes.
  return kOk;
}

Outcome Model::count(Key& key, const Request& request, const Reply& reply) {
  Item* item = visible(key, request);
  std::uint64_t number = request.initial;
  if (item != nullptr) {
    const std::string& text = item->value;
    if (request.cas != 0 && request.cas != item->cas && !text.empty()) return kExists;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size()) return kNotNumeric;
    number = request.verb == Verb::kIncrement ? number + request.amount
                                              : number - std::min(number, request.amount);
    rewrite(*item, request);
    if (request.exptime) set_expires(*item, end_of(*request.exptime));
  } else if (request.create && !held_off(key)) {
    item = &create(key, request, end_of(*request.create));
  } else {
    outdate_hidden(key);
    return request.create ? kNotStored : kNotFound;
  }
  item->value = std::to_string(number);
  expect_item(key, request, reply);
  require(reply.number == number, "the counter is {}, not {}", reply.number, number);
  return kOk;
}

// A write that cannot see a placeholder or an invalid item still refuses whoever is refreshing it:
// the item gets a new CAS, or goes.
void Model::outdate_hidden(Key& key) {
  Item* item = item_of(key);
  if (item == nullptr || item->kind == Item::kDeleted || !item->refresh_taken) return;
  item->cas = 0;
  item->refresh_taken = false;
  if (!probe_(key)) key.item.reset();
}

}  // namespace memlease::checks
