#include "engine/commands.hpp"
#include "engine/read_results.hpp"

namespace memlease::commands {
namespace {

// A touch says nothing of the data, unless it is used to delete.
void end_touch(Workspace& work, KeyHandle& key, const Request& request) {
  if (work.expiry_for(request.command().exptime) <= work.now) {
    work.end_write(key, request, {Write::kChange}, false);
  } else if (key.item() != nullptr) {
    work.end_write(key, request, {Write::kTouch}, false);
  }
}

void claim_refresh(const Workspace& work, Item& item, const Command& command, Time expires,
                   Result& result) {
  const std::int64_t left = seconds_until(expires, work.now);
  const bool ends_soon = command.has(Command::kRecache) && command.recache_exptime != 0 &&
                         left >= 0 &&
                         left < seconds_until(work.expiry_for(command.recache_exptime), work.now);
  if (item.refresh_taken() || (!ends_soon && item.kind() == ItemKind::kNormal)) return;
  item.take_refresh();
  result.won_refresh = true;
}

Attempt create_placeholder(Workspace& work, KeyHandle& key, const Request& request) {
  const Command& command = request.command();
  Attributes attributes = work.new_attributes(command, work.expiry_for(command.create_exptime));
  attributes.flags = 0;
  attributes.kind = ItemKind::kPlaceholder;
  attributes.refresh_taken = true;
  if (!key.store(attributes, {})) return Attempt::kNeedsRoom;
  work.stats["total_items"].add();
  work.stats[command.has(Command::kTouch) ? Stat("touch_misses") : Stat("get_misses")].add();
  Result result;
  describe_item(work, key, command, result);
  result.refresh_taken = false;
  result.won_refresh = true;
  if (command.has(Command::kReportBeforeCreate)) {
    const Time touched =
        command.has(Command::kReportBeforeTouch) ? kNever : work.expiry_for(command.exptime);
    result.seconds_left = seconds_until(touched, work.now);
  }
  if (!command.has(Command::kNoBump)) key.note_read();
  work.answer(request, result);
  return Attempt::kFinished;
}

Pause read(Workspace& work, KeyHandle& key, const Request& request) {
  const bool hit = Workspace::visible(key, request.command()) != nullptr;
  return work.answer(request, hit ? read_hit(work, key, request) : read_miss(work, key, request));
}

}  // namespace

Result read_hit(Workspace& work, KeyHandle& key, const Request& request) {
  const Command& command = request.command();
  Result result;
  note_hit(work, key, command, result);
  Item& item = *key.item();
  const Time expired_before = item.expires();
  if (command.has(Command::kTouch)) {
    key.set_expires(work.expiry_for(command.exptime));
    if (!command.has(Command::kReportBeforeTouch)) {
      result.seconds_left = seconds_until(item.expires(), work.now);
    }
    end_touch(work, key, request);
  }
  if (command.has(Command::kRecache) || item.kind() != ItemKind::kNormal) {
    const bool before = command.has(Command::kRecacheBeforeTouch);
    claim_refresh(work, item, command, before ? expired_before : item.expires(), result);
  }
  return result;
}

Result read_miss(Workspace& work, KeyHandle& key, const Request& request) {
  Result result;
  note_miss(work, key, request.command(), result);
  if (request.command().has(Command::kTouch)) end_touch(work, key, request);
  return result;
}

Pause get(Workspace& work, const Request& request) {
  const Command& command = request.command();
  const auto read_or_create = [&](KeyHandle& key) {
    if (Workspace::visible(key, command) == nullptr) return create_placeholder(work, key, request);
    read(work, key, request);
    return Attempt::kFinished;
  };
  if (command.has(Command::kCreate) && work.with_room(command, read_or_create) == Room::kMade) {
    return kDone;
  }
  KeyHandle key = work.lock(command);
  return read(work, key, request);
}

Pause inspect(Workspace& work, const Request& request) {
  work.stats["cmd_meta"].add();
  KeyHandle key = work.lock(request.command());
  if (Workspace::visible(key, request.command()) == nullptr) {
    return work.answer(request, {.status = Status::kNotFound});
  }
  Result result;
  describe_item(work, key, request.command(), result);
  result.footprint = key.item()->listed_size();
  return work.answer(request, result);
}

}  // namespace memlease::commands
