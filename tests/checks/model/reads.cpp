// Model: get and touch, and what any reply must say of an item.

#include "base/log.hpp"
#include "model/model.hpp"
#include "violation.hpp"

namespace memlease::checks {

void Model::read(Key& key, const Request& request, const Reply& reply) {
  if (visible(key, request) != nullptr) return read_hit(key, request, reply);
  if (request.create && (roomy_ || reply.outcome == Outcome::kOk)) {
    Item& placeholder = create(key, request, end_of(*request.create));
    placeholder.kind = Item::kPlaceholder;
    return read_hit(key, request, reply);
  }
  expect_outcome(reply, Outcome::kNotFound);
  if (request.exptime && end_of(*request.exptime) <= now_) note_change(key);
}

void Model::read_hit(Key& key, const Request& request, const Reply& reply) {
  Item& item = *key.item;
  if (request.exptime) {
    set_expires(item, end_of(*request.exptime));
    key.below.reset();
  }
  expect_item(key, request, reply);
  if (request.meta()) {
    const bool ends_soon = item.expires != kNever && reply.seconds_left < request.recache;
    const bool wins = !item.refresh_taken && (item.kind != Item::kNormal || ends_soon);
    require(reply.won == wins && reply.taken == item.refresh_taken &&
                reply.invalid == (item.kind == Item::kInvalid),
            "the flags W, Z and X are {}, {} and {}", reply.won, reply.taken, reply.invalid);
    item.refresh_taken = item.refresh_taken || wins;
  }
  if (request.exptime && end_of(*request.exptime) <= now_) note_change(key);
}

void Model::expect_item(Key& key, const Request& request, const Reply& reply) const {
  const Item& item = *key.item;
  expect_outcome(reply, Outcome::kOk);
  expect_cas(key, reply);
  if (request.reads() && request.verb != Verb::kTouch) expect_value(reply, item);
  if (!request.meta()) return;
  const std::int64_t left = seconds_until(item.expires, now_);
  require(reply.seconds_left == left, "it has {} s left, not {}", reply.seconds_left, left);
}

void Model::expect_outcome(const Reply& reply, Outcome outcome) {
  if (reply.outcome == outcome || reply.any_outcome) return;
  violate("the answer is \"{}\", not \"{}\"", describe(reply.outcome), describe(outcome));
}

void Model::expect_value(const Reply& reply, const Item& item) {
  constexpr std::size_t kShown = 40;
  if (reply.value == item.value && reply.flags == item.flags) return;
  violate("the value is \"{}\" ({} bytes, flags {}), not \"{}\" ({} bytes, flags {})",
          log::escape(reply.value.substr(0, kShown)), reply.value.size(), reply.flags,
          log::escape(item.value.substr(0, kShown)), item.value.size(), item.flags);
}

void Model::expect_cas(Key& key, const Reply& reply) {
  if (reply.cas == 0) return;
  if (key.item->cas == 0) {
    require(reply.cas > key.last_cas && reply.cas < kOwnCasStart, "the CAS went from {} to {}",
            key.last_cas, reply.cas);
    key.item->cas = key.last_cas = reply.cas;
  }
  require(reply.cas == key.item->cas, "the CAS is {}, not {}", reply.cas, key.item->cas);
}

}  // namespace memlease::checks
