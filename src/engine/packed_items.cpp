#include "engine/packed_items.hpp"

namespace memlease::packed_items {
namespace {

void drop_damaged(Workspace& work, const Command& command) {
  work.stats["packed_damaged"].add();
  if (KeyHandle key = work.lock(command); work.unpacker.matches(key.item())) key.remove();
}

Room store_unpacked(Workspace& work, const Command& command, std::string_view value) {
  const Command unpacked{.key = command.key, .value = value, .hash = command.hash};
  return work.with_content(unpacked, nullptr, [&](KeyHandle& key, const Content& content) {
    if (!work.unpacker.matches(key.item())) return Attempt::kFinished;
    if (!key.recode(content)) return Attempt::kNeedsRoom;
    work.stats["packed_promotions"].add();
    return Attempt::kFinished;
  });
}

void promote(Workspace& work, const Command& command, std::string_view value) {
  // While the packer may yet make room, a read is no reason to evict.
  work.writer.may_evict = !work.store.awaits_review();
  store_unpacked(work, command, value);
  work.writer.may_evict = true;
}

// A large value is sent from item memory, like any other. So a client that does not read it holds
// no heap, and is cut off if others need the memory.
void send(Workspace& work, const Command& command, Result result, std::string_view value,
          Reply reply) {
  result.value = Value(value);
  std::optional<Upload> large;
  if (value.size() > Packing::kLongestCopied) {
    large.emplace(work.store, work.writer, command.hash, value.size());
    if (large->write(value, work.now) == Room::kMade) result.value = large->value();
  }
  reply(result);
}

}  // namespace

void send_held(Workspace& work, const Command& command, Reply reply) {
  Result& result = work.held_result;
  result.packed = false;
  if (const std::optional<std::string_view> value = work.unpacker.unpack()) {
    work.stats["packed_hits"].add();
    send(work, command, result, *value, reply);
    const bool counts = result.status == Status::kOk && !command.has(Command::kNoBump);
    if (counts && work.unpacker.note_read(command.hash) && work.cache.packing.has_room_for_hot) {
      promote(work, command, *value);
    }
  } else {
    drop_damaged(work, command);
    // A lease reader that has no token yet asks again.
    reply(command.op == Op::kGet
              ? Result{.status = Status::kNotFound}
              : Result{.status = Status::kLease, .token = std::max(result.token, kHotMissToken)});
  }
  work.unpacker.release();
}

Room unpack(Workspace& work, const Command& command) {
  {
    const KeyHandle key = work.lock(command);
    if (key.item() == nullptr || !key.item()->packed()) return Room::kMade;
    work.unpacker.hold(key.item()->value());
  }
  Room room = Room::kMade;
  if (const std::optional<std::string_view> value = work.unpacker.unpack()) {
    room = store_unpacked(work, command, *value);
  } else {
    drop_damaged(work, command);
  }
  work.unpacker.release();
  return room;
}

}  // namespace memlease::packed_items
