// Executor: get, touch and the meta get.

#include "engine/executor.hpp"

namespace memlease {

ShardLock Executor::get(const Command& command, Client& client, Result& result) {
  if (auto_lease_ && auto_leased(command, client)) [[unlikely]] {
    return auto_lease_get(command, client, result);
  }
  if (command.has(Command::kCreate)) [[unlikely]]
    return get_or_create(command, client, result);
  KeyHandle key = lock(command);
  if (visible(key, command) != nullptr) {
    report_hit(key, command, client, result);
  } else {
    report_miss(key, command, client, result);
  }
  return key.keep_lock();
}

ShardLock Executor::get_or_create(const Command& command, Client& client, Result& result) {
  store_.after_write(writer_, now_);
  for (Room room = Room::kMade;; room = store_.make_room(writer_, command.hash, now_)) {
    KeyHandle key = lock(command);
    if (visible(key, command) != nullptr) {
      report_hit(key, command, client, result);
    } else if (room != Room::kMade) {
      report_miss(key, command, client, result);
    } else if (create_placeholder(key, command, result) == Attempt::kNeedsRoom) {
      continue;
    }
    return key.keep_lock();
  }
}

Executor::Attempt Executor::create_placeholder(KeyHandle& key, const Command& command,
                                               Result& result) {
  Attributes attributes = new_attributes(command, expiry_for(command.create_exptime));
  attributes.flags = 0;
  attributes.kind = ItemKind::kPlaceholder;
  attributes.refresh_taken = true;
  if (!key.store(attributes, {})) return Attempt::kNeedsRoom;
  stats_["total_items"].add();
  stats_[command.has(Command::kTouch) ? Stat("touch_misses") : Stat("get_misses")].add();
  report_item(*key.item(), command, result);
  result.refresh_taken = false;
  result.won_refresh = true;
  if (command.has(Command::kReportBeforeCreate)) {
    const Time touched =
        command.has(Command::kReportBeforeTouch) ? kNever : expiry_for(command.exptime);
    result.seconds_left = seconds_until(touched, now_);
  }
  if (!command.has(Command::kNoBump)) key.note_read();
  return Attempt::kDone;
}

void Executor::report_hit(KeyHandle& key, const Command& command, Client& client, Result& result) {
  Item& item = *key.item();
  report_item(*key.item(), command, result);
  if (command.has(Command::kTouch | Command::kRecache) || item.kind() != ItemKind::kNormal)
      [[unlikely]] {
    const Time expired_before = item.expires();
    if (command.has(Command::kTouch)) touch(key, command, client, result);
    claim_refresh(item, command,
                  command.has(Command::kRecacheBeforeTouch) ? expired_before : item.expires(),
                  result);
  }
  if (!command.has(Command::kNoBump)) key.note_read();
  count_read(command, result);
}

void Executor::report_miss(KeyHandle& key, const Command& command, Client& client, Result& result) {
  result.status = Status::kNotFound;
  if (key.lapse() != KeyHandle::Lapse::kNone) {
    stats_[key.lapse() == KeyHandle::Lapse::kExpired ? Stat("get_expired") : Stat("get_flushed")]
        .add();
  }
  if (command.has(Command::kTouch)) announce_touch(key, command, client);
  count_read(command, result);
}

// A value that came while the request waited is as good as a hit.
bool Executor::report_answer(const Answer& answer, const Command& command, Result& result) {
  if (answer.value == nullptr || answer.value->expires <= now_) return false;
  result.value = answer.value->value();
  result.flags = answer.value->flags;
  result.cas = shown_cas(answer.value->cas);
  result.has_value = true;
  result.seconds_left = seconds_until(answer.value->expires, now_);
  count_read(command, result);
  return true;
}

void Executor::touch(KeyHandle& key, const Command& command, Client& client, Result& result) {
  key.set_expires(expiry_for(command.exptime));
  if (!command.has(Command::kReportBeforeTouch)) {
    result.seconds_left = seconds_until(key.item()->expires(), now_);
  }
  announce_touch(key, command, client);
}

// A touch says nothing of the data, unless it is used to delete.
void Executor::announce_touch(KeyHandle& key, const Command& command, Client& client) {
  if (expiry_for(command.exptime) <= now_) {
    announce_write(key, command, client, false);
  } else if (key.item() != nullptr) {
    tell_peer(command, client);
  }
}

void Executor::claim_refresh(Item& item, const Command& command, Time expires,
                             Result& result) const {
  const bool ends_soon =
      command.has(Command::kRecache) && command.recache_exptime != 0 &&
      seconds_until(expires, now_) >= 0 &&
      seconds_until(expires, now_) < seconds_until(expiry_for(command.recache_exptime), now_);
  if (item.refresh_taken() || (!ends_soon && item.kind() == ItemKind::kNormal)) return;
  item.take_refresh();
  result.won_refresh = true;
}

void Executor::inspect(const Command& command, Result& result) {
  stats_["cmd_meta"].add();
  KeyHandle key = lock(command);
  if (visible(key, command) == nullptr) {
    result.status = Status::kNotFound;
    return;
  }
  report_item(*key.item(), command, result);
  result.footprint = key.item()->footprint();
}

}  // namespace memlease
