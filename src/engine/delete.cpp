#include "engine/commands.hpp"

namespace memlease::commands {
namespace {

// The meta delete's flags I and x, which leave an item behind.
Attempt mark(Workspace& work, KeyHandle& key, const Command& command) {
  const Item& item = *key.item();
  const bool empties = command.has(Command::kEmpty);
  Attributes attributes =
      empties ? work.new_attributes(command, kNever) : work.kept_attributes(command, item);
  if (command.has(Command::kTouch)) attributes.expires = work.expiry_for(command.exptime);
  attributes.kind = command.has(Command::kInvalidate) ? ItemKind::kInvalid : ItemKind::kNormal;
  attributes.refresh_taken = false;
  const Content content{.join = empties ? Content::Join::kReplace : Content::Join::kAppend};
  const bool stays_read = !empties && item.fetched();
  if (!key.store(attributes, content)) return Attempt::kNeedsRoom;
  if (stays_read) key.note_read();
  return Attempt::kFinished;
}

Attempt try_remove(Workspace& work, KeyHandle& key, const Request& request, bool may_mark,
                   Result& result) {
  const Command& command = request.command();
  const Item* item = Workspace::visible(key, command);
  result.status = item == nullptr ? Status::kNotFound : Status::kOk;
  if (item != nullptr) result.value.size = item->value_size();
  // An empty value would be a fill, which a hold-off forbids.
  const bool marks = command.has(Command::kInvalidate) ||
                     (command.has(Command::kEmpty) && !work.held_off(command));
  if (item != nullptr && command.has(Command::kCompare) &&
      command.cas != work.shown_cas(key.cas())) {
    result.status = Status::kExists;
  } else if (item == nullptr || !marks) {
    work.bury(key);
  } else if (!may_mark) {
    key.remove();
  } else if (mark(work, key, command) == Attempt::kNeedsRoom) {
    return Attempt::kNeedsRoom;
  }

  const bool removed = result.status == Status::kOk;
  work.stats[removed ? Stat("delete_hits") : Stat("delete_misses")].add();
  // The hold-off comes first, so that it covers the lease that the voiding lets a waiter have.
  if (command.hold_off != 0 &&
      !work.leases_of(command).hold_off(work.expiry_for(command.hold_off))) {
    result.status = Status::kHoldOffNotKept;
    work.stats["hold_offs_refused"].add();
  }
  work.end_write(key, request, {Write::kChange}, removed && command.has(Command::kEmpty));
  return Attempt::kFinished;
}

}  // namespace

Pause remove(Workspace& work, const Request& request) {
  const Command& command = request.command();
  Result result;
  const Room room = work.with_room(
      command, [&](KeyHandle& key) { return try_remove(work, key, request, true, result); });
  if (room != Room::kMade) {  // With no room to mark the item, it just goes.
    KeyHandle key = work.lock(command);
    try_remove(work, key, request, false, result);
  }
  if (command.hold_off != 0) work.store.fit_to_heap(work.writer, work.now);
  return work.answer(request, result);
}

}  // namespace memlease::commands
