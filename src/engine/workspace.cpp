#include "engine/workspace.hpp"

#include "engine/packed_items.hpp"

namespace memlease {

Workspace::Workspace(Cache& shared, std::size_t thread)
    : cache(shared),
      options(shared.options),
      store(shared.store),
      writer(store.writer(thread)),
      stats(shared.thread_stats[thread]),
      hot_keys(shared.hot_keys[thread]),
      unpacker(shared.packing, thread, store.heap()) {}

Room Workspace::make_room(const Command& command) {
  if (writer.lack.kind == Writer::Lack::kUnpackedValue) return packed_items::unpack(*this, command);
  return store.make_room(writer, command.hash, now);
}

void Workspace::hold_back(Result result) {
  Value& value = result.value;
  value.size = value.bytes.size();
  for (const Extent& extent : value.extents) value.size += extent.size;
  unpacker.hold(value);
  held_result = result;
}

Attributes Workspace::kept_attributes(const Command& command, const Item& item) const {
  Attributes attributes = new_attributes(command, item.expires());
  attributes.flags = item.flags();
  attributes.cap = item.cap();
  if (item.kind() == ItemKind::kInvalid) {
    attributes.kind = ItemKind::kInvalid;
    attributes.refresh_taken = item.refresh_taken();
  }
  return attributes;
}

Pause Workspace::await_room(Room room, Client& client) const {
  using std::chrono::milliseconds;
  constexpr Duration kPatience = std::chrono::seconds(2);
  const bool may_come = room == Room::kBlocked || cache.prefixes.awaits_purge();
  const Duration waited = now - client.blocked_since.value_or(now);
  if (!may_come || !client.persistent || waited >= kPatience) {
    client.blocked_since.reset();
    return kDone;
  }
  // The pause grows with the time blocked, so that newcomers try more often.
  client.blocked_since = now - waited;
  return now + std::clamp<Duration>(waited / 8, milliseconds(1), milliseconds(100));
}

void Workspace::bury(KeyHandle& key) const {
  const Item* item = key.item();
  if (item == nullptr || item->kind() == ItemKind::kDeleted) return;
  if (options.stale_for == Duration::zero() || item->kind() != ItemKind::kNormal) {
    return key.remove();
  }
  key.set_kind(ItemKind::kDeleted);
  key.set_expires(std::min(item->expires(), now + options.stale_for));
}

// A classic write cannot see a placeholder or an invalid item, but it still shows that the data
// changed. So the item gets a new CAS.
void Workspace::outdate_hidden_item(KeyHandle& key, const Command& command) const {
  const Item* item = key.item();
  if (item == nullptr || item->kind() == ItemKind::kDeleted || !item->refresh_taken()) return;
  Attributes attributes = kept_attributes(command, *item);
  attributes.kind = item->kind();
  attributes.refresh_taken = false;
  if (!key.store(attributes, {.join = Content::Join::kAppend})) key.remove();
}

void Workspace::tell_leases(KeyHandle& key, const Command& command, Write write, bool stored,
                            const Offer* unstored) const {
  std::optional<Offer> offer;
  const Item* item = key.item();
  if (unstored != nullptr) {
    offer = *unstored;
  } else if (stored && item != nullptr && !item->packed() && item->kind() == ItemKind::kNormal &&
             !item->expired(now)) {
    offer = {item->value(), item->flags(), key.cas(), item->expires()};
  }
  leases_of(command).note_write(write, offer);
}

void Workspace::tell_tiers(const Request& request) const {
  Client& client = request.client;
  cache.tiers.forget(request.command().key, request.command().hash,
                     client.persistent ? &client.tiers : nullptr);
}

void Workspace::observe(const Request& request, const Result& result) const {
  if (cache.prefix_stats.enabled()) cache.prefix_stats.note(request.command(), result);
  cache.watchers.note_command(request.command(), result, request.client.id);
}

}  // namespace memlease
