// Executor: the storage commands, delete and arithmetic.

#include "engine/executor.hpp"

namespace memlease {
namespace {

bool joins(Mode mode) { return mode == Mode::kAppend || mode == Mode::kPrepend; }

// As memcached does, this allows spaces around the digits.
bool parse_counter(const Value& value, std::uint64_t& number) {
  constexpr std::string_view kSpaces = " \t\r\n\v\f";
  if (parse_number(value.bytes, number)) return true;
  const std::string_view text =
      value.bytes.substr(std::min(value.bytes.find_first_not_of(kSpaces), value.bytes.size()));
  return parse_number(text.substr(0, text.find_first_of(kSpaces)), number);
}

}  // namespace

[[gnu::flatten]] void Executor::put(const Command& command, Client& client, Result& result,
                                    Upload* upload) {
  if (command.fault != Status::kOk) [[unlikely]]
    return refuse_put(command, client, command.fault, result);
  if (too_large(command.key.size(), command.body_size, command.flags)) [[unlikely]] {
    return refuse_put(command, client, Status::kTooLarge, result);
  }
  const Room room = with_content(command, upload, [&](KeyHandle& key, const Content& content) {
    if (command.mode == Mode::kFill) return try_fill(key, command, client, content, result);
    if (client.misses && is_auto_fill(command, client)) [[unlikely]] {
      return try_auto_fill(key, command, client, content, result);
    }
    if (try_put(key, command, content, result) == Attempt::kNeedsRoom) return Attempt::kNeedsRoom;
    announce_write(key, command, client, result.status == Status::kOk);
    return Attempt::kDone;
  });
  if (room == Room::kMade) [[likely]] {
    stats_["cmd_set"].add();
    client.blocked_since.reset();
  } else if (!pause_for_memory(room, client)) {
    refuse_put(command, client, Status::kNoMemory, result);
  }
}

// Whether the put may go ahead, given the item that it sees.
Status Executor::check_put(KeyHandle& key, const Command& command, const Item* old) const {
  const bool compares = command.has(Command::kCompare);
  const std::uint64_t cas = old != nullptr && compares ? shown_cas(key.cas()) : 0;
  if (command.mode == Mode::kAdd) {
    return old != nullptr || held_off(key) ? Status::kNotStored : Status::kOk;
  }
  if (joins(command.mode)) {
    if (old == nullptr) {
      return command.has(Command::kCreate) && !held_off(key) ? Status::kOk : Status::kNotStored;
    }
    if (compares && command.cas != 0 && command.cas != cas) return Status::kExists;
    const bool fits =
        !too_large(command.key.size(), old->value().size + command.body_size, old->flags());
    return fits ? Status::kOk : Status::kNotStored;
  }
  if (!compares)
    return old == nullptr && command.mode == Mode::kReplace ? Status::kNotStored : Status::kOk;

  if (old == nullptr) return Status::kNotFound;
  const bool accepted =
      command.cas == cas || (command.has(Command::kInvalidate) && command.cas < cas);
  if (command.cas == 0 || !accepted) return Status::kExists;
  // This is the fill of a meta lease.
  return old->kind() != ItemKind::kNormal && held_off(key) ? Status::kNotStored : Status::kOk;
}

Executor::Attempt Executor::try_put(KeyHandle& key, const Command& command, Content content,
                                    Result& result) {
  const Item* old = visible(key, command);
  const bool is_cas =
      command.has(Command::kCompare) && !joins(command.mode) && command.mode != Mode::kAdd;
  result.status =
      command.mode == Mode::kSet && !is_cas ? Status::kOk : check_put(key, command, old);
  if (result.status != Status::kOk) {
    if (is_cas) stats_[old == nullptr ? Stat("cas_misses") : Stat("cas_badval")].add();
    if (old == nullptr && !is_cas) outdate_hidden_item(key, command);
    return Attempt::kDone;
  }

  Attributes attributes = new_attributes(
      command, expiry_for(joins(command.mode) ? command.create_exptime : command.exptime));
  if (joins(command.mode) && old != nullptr) {
    attributes = kept_attributes(command, *old);
    content.join = command.mode == Mode::kAppend ? Content::Join::kAppend : Content::Join::kPrepend;
  } else if (is_cas && command.cas != key.cas()) {
    // An outdated value is stored as invalid, and lives no longer than the one that it replaces.
    attributes.expires = old->expires();
    attributes.kind = ItemKind::kInvalid;
    attributes.refresh_taken = old->refresh_taken();
  }

  if (attributes.expires <= now_) [[unlikely]] {
    bury(key);
    result.cas = shown_cas(attributes.cas.value_or(key.unused_cas()));
    result.value.size = command.body_size;
  } else {
    if (!key.store(attributes, content)) return Attempt::kNeedsRoom;
    result.cas = shown_cas(key.cas());
    result.value.size =
        content.join == Content::Join::kReplace ? command.body_size : key.item()->value().size;
  }
  stats_["total_items"].add();
  if (is_cas) stats_["cas_hits"].add();
  return Attempt::kDone;
}

[[gnu::noinline]] void Executor::refuse_put(const Command& command, Client& client, Status reason,
                                            Result& result) {
  result.status = reason;
  if (reason == Status::kTooLarge) stats_["store_too_large"].add();
  if (reason == Status::kNoMemory) stats_["store_no_memory"].add();
  KeyHandle key = lock(command);
  if (command.mode == Mode::kFill) {
    stats_["cmd_lease_set"].add();
    stats_["lease_fills_refused"].add();
    return key.leases().close(command.cas);
  }
  // The client meant to replace the old value, so that must not be served again.
  const bool overwrites = command.has(Command::kMeta) ||
                          (command.mode == Mode::kSet && !command.has(Command::kCompare));
  if (overwrites && reason != Status::kBadData) key.remove();
  if (client.misses) forget_miss(key, command, client);
  announce_write(key, command, client, false);
}

void Executor::remove(const Command& command, Client& client, Result& result) {
  const auto finish = [&](KeyHandle& key) {
    stats_[result.status == Status::kOk ? Stat("delete_hits") : Stat("delete_misses")].add();
    // The hold-off comes first, so that it covers the lease that the voiding lets a waiter have.
    if (command.exptime > 0 && !command.has(Command::kMeta)) {
      key.leases().hold_off(expiry_for(command.exptime));
    }
    announce_write(key, command, client,
                   result.status == Status::kOk && command.has(Command::kEmpty));
    return Attempt::kDone;
  };
  const Room room = with_room(command, [&](KeyHandle& key) {
    return try_remove(key, command, result) == Attempt::kDone ? finish(key) : Attempt::kNeedsRoom;
  });
  if (room != Room::kMade) {  // With no room to mark the item, it just goes.
    KeyHandle key = lock(command);
    key.remove();
    finish(key);
  }
  if (command.exptime > 0) store_.after_lease(writer_, now_);
}

Executor::Attempt Executor::try_remove(KeyHandle& key, const Command& command, Result& result) {
  const Item* item = visible(key, command);
  if (item == nullptr) {
    result.status = Status::kNotFound;
    bury(key);
    return Attempt::kDone;
  }
  result.value.size = item->value().size;
  if (command.has(Command::kCompare) && command.cas != shown_cas(key.cas())) {
    result.status = Status::kExists;
    return Attempt::kDone;
  }
  if (!command.has(Command::kInvalidate | Command::kEmpty)) {
    bury(key);
    return Attempt::kDone;
  }

  const bool empties = command.has(Command::kEmpty);
  Attributes attributes =
      empties ? new_attributes(command, kNever) : kept_attributes(command, *item);
  if (command.has(Command::kTouch)) attributes.expires = expiry_for(command.exptime);
  attributes.kind = command.has(Command::kInvalidate) ? ItemKind::kInvalid : ItemKind::kNormal;
  attributes.refresh_taken = false;
  const Content content{.join = empties ? Content::Join::kReplace : Content::Join::kAppend};
  const bool stays_read = !empties && item->fetched();
  if (!key.store(attributes, content)) return Attempt::kNeedsRoom;
  if (stays_read) key.note_read();
  return Attempt::kDone;
}

// Deletes the key's item, keeping it for lease readers if --stale-for says so.
void Executor::bury(KeyHandle& key) {
  const Item* item = key.item();
  if (item == nullptr || item->kind() == ItemKind::kDeleted) return;
  if (options_.stale_for == Duration::zero() || item->kind() != ItemKind::kNormal)
    return key.remove();
  key.set_kind(ItemKind::kDeleted);
  key.set_expires(std::min(item->expires(), now_ + options_.stale_for));
}

// A classic write cannot see a placeholder or an invalid item, but it still shows that the data
// changed. A new CAS refuses the meta client that is refreshing it.
[[gnu::noinline]] void Executor::outdate_hidden_item(KeyHandle& key, const Command& command) {
  const Item* item = key.item();
  if (item == nullptr || item->kind() == ItemKind::kDeleted || !item->refresh_taken()) return;
  Attributes attributes = kept_attributes(command, *item);
  attributes.kind = item->kind();
  attributes.refresh_taken = false;
  if (!key.store(attributes, {.join = Content::Join::kAppend})) key.remove();
}

void Executor::arithmetic(const Command& command, Client& client, Result& result) {
  const Room room = with_room(command, [&](KeyHandle& key) {
    if (try_arithmetic(key, command, result) == Attempt::kNeedsRoom) return Attempt::kNeedsRoom;
    announce_write(key, command, client, result.status == Status::kOk);
    return Attempt::kDone;
  });
  if (room == Room::kMade) {
    client.blocked_since.reset();
  } else if (!pause_for_memory(room, client)) {
    refuse_put(command, client, Status::kNoMemory, result);
  }
}

Executor::Attempt Executor::try_arithmetic(KeyHandle& key, const Command& command, Result& result) {
  const bool increments = command.mode == Mode::kIncrement;
  const Item* item = visible(key, command);
  const auto fail = [&](Status status) {
    result.status = status;
    return Attempt::kDone;
  };
  Attributes attributes;
  std::uint64_t number = command.initial;
  std::int64_t seconds_left_before = -1;
  if (item != nullptr) {
    const Value value = item->value();
    const bool mismatch =
        command.has(Command::kCompare) && command.cas != 0 && command.cas != shown_cas(key.cas());
    if (mismatch && value.size != 0) return fail(Status::kExists);
    if (!parse_counter(value, number)) return fail(Status::kNotNumeric);
    number = increments ? number + command.amount : number - std::min(number, command.amount);
    attributes = kept_attributes(command, *item);
    seconds_left_before = seconds_until(attributes.expires, now_);
    if (command.has(Command::kTouch)) attributes.expires = expiry_for(command.exptime);
  } else if (command.has(Command::kCreate) && !held_off(key)) {
    attributes = new_attributes(command, expiry_for(command.create_exptime));
    attributes.flags = 0;
  } else {
    stats_[increments ? Stat("incr_misses") : Stat("decr_misses")].add();
    outdate_hidden_item(key, command);
    return fail(command.has(Command::kCreate) ? Status::kNotStored : Status::kNotFound);
  }

  const std::string_view digits(digits_, put_number(digits_, number));
  if (!key.store(attributes, {.bytes = digits})) return Attempt::kNeedsRoom;
  stats_[item == nullptr ? Stat("total_items")
         : increments    ? Stat("incr_hits")
                         : Stat("decr_hits")]
      .add();
  result.number = number;
  result.value = Value(digits);
  result.has_value = !command.has(Command::kNoValue);
  result.cas = shown_cas(key.cas());
  const bool reports_before =
      command.has(item != nullptr ? Command::kReportBeforeTouch : Command::kReportBeforeCreate);
  result.seconds_left =
      reports_before ? seconds_left_before : seconds_until(key.item()->expires(), now_);
  return Attempt::kDone;
}

void Executor::announce_write(KeyHandle& key, const Command& command, Client& client,
                              bool succeeded, bool is_fill) {
  const auto stored = [&] {
    const Item* item = key.item();
    return succeeded && item != nullptr && item->kind() == ItemKind::kNormal &&
           !item->expired(now_);
  };
  if (key.may_have_leases()) [[unlikely]] {
    KeyLeases leases = key.leases();
    leases.void_current();
    if (stored()) {
      leases.answer_all(share_item(key, leases));
      if (command.op == Op::kPut && command.mode == Mode::kSet && !is_fill) leases.end_hold_off();
    }
  }
  if (MissStamps* stamps = key.stamps()) [[unlikely]] {
    if (!is_fill) stamps->note_invalidation(command.hash);
    if (stored()) stamps->note_filled(command.hash);
  }
  tell_peer(command, client);
}

void Executor::tell_peer(const Command& command, Client& client) {
  if (cache_.warm_up.active()) [[unlikely]] {
    client.peer_ticket = std::max(client.peer_ticket, cache_.warm_up.queue_delete(command.key));
  }
}

}  // namespace memlease
