#include "engine/executor.hpp"

namespace memlease {

Executor::Executor(Cache& cache, std::size_t thread)
    : cache_(cache),
      options_(cache.options),
      store_(cache.store),
      writer_(store_.writer(thread)),
      stats_(cache.thread_stats[thread]),
      hot_keys_(cache.hot_keys[thread]),
      max_inline_value_(store_.table().geometry.max_inline_value),
      auto_lease_(!options_.auto_lease_prefixes.empty()) {}

ShardLock Executor::execute(std::span<const Command> commands, Client& client, Result& result,
                            Upload* upload) {
  const Command& command = commands.front();
  const bool is_read = command.op <= Op::kLeaseWait;
  if (is_read && (cache_.warm_up.active() || client.fetch) && waits_for_peer(commands, client))
      [[unlikely]] {
    return {};
  }

  ShardLock held;
  switch (command.op) {
    case Op::kGet:
      held = get(command, client, result);
      break;
    case Op::kLeaseGet:
      held = lease_get(command, client, result, {});
      break;
    case Op::kLeaseWait:
      held = lease_wait(commands, client, result);
      break;
    case Op::kPut:
      put(command, client, result, upload);
      break;
    case Op::kDelete:
      remove(command, client, result);
      break;
    case Op::kArithmetic:
      arithmetic(command, client, result);
      break;
    default:
      inspect(command, result);
  }
  if ((observed_ || client.fetched_reads != 0) && !client.paused_until) [[unlikely]] {
    if (client.fetched_reads != 0) --client.fetched_reads;
    observe(command, client, result);
  }
  return held;
}

void Executor::observe(const Command& command, const Client& client, const Result& result) {
  if (cache_.prefix_stats.enabled()) cache_.prefix_stats.note(command, result);
  cache_.watchers.note_command(command, result, client.id);
}

void Executor::flush(const Command& command, Result& result) {
  stats_["cmd_flush"].add();
  if (!options_.flush_enabled) {
    result.status = Status::kFlushForbidden;
    return;
  }
  cache_.flush_at(command.exptime > 0 ? expiry_for(command.exptime) : now_, now_);
}

void Executor::disconnect(Client& client) {
  begin();
  client.wait.reset();
  client.fetch.reset();
  for (const Client::Grant& grant : std::exchange(client.unsent_grants, {})) {
    lock(grant.key, grant.hash).leases().close(grant.token);
  }
  if (client.misses) release_auto_leases(client);
  if (client.peer_ticket != 0) cache_.warm_up.forget(client.waker);
}

bool Executor::pause_for_memory(Room room, Client& client) {
  constexpr Duration kPatience = std::chrono::seconds(2);
  const Duration waited = now_ - client.blocked_since.value_or(now_);
  if (room != Room::kBlocked || !client.persistent || waited >= kPatience) {
    client.blocked_since.reset();
    return false;
  }
  client.back_off(now_);
  return true;
}

// For a write that builds on the old value, and so is no newer than it.
Attributes Executor::kept_attributes(const Command& command, const Item& item) const {
  Attributes attributes = new_attributes(command, item.expires());
  attributes.flags = item.flags();
  attributes.cap = item.cap();
  if (item.kind() == ItemKind::kInvalid) {
    attributes.kind = ItemKind::kInvalid;
    attributes.refresh_taken = item.refresh_taken();
  }
  return attributes;
}

void Executor::restore(const Command& command, Attributes attributes, bool was_read,
                       Upload* upload) {
  attributes.cap = new_attributes(command, kNever).cap;
  if (attributes.cap != kNever) attributes.cap = std::min(attributes.cap, attributes.expires);
  with_content(command, upload, [&](KeyHandle& key, const Content& content) {
    if (!key.store(attributes, content)) return Attempt::kNeedsRoom;
    if (was_read) key.note_read();
    return Attempt::kDone;
  });
}

void Executor::restore_hold_off(std::string_view key_text, Time until) {
  if (key_text.empty()) return store_.hold_off_all(until);
  lock(key_text, store_.table().hash(key_text)).leases().hold_off(until);
}

}  // namespace memlease
