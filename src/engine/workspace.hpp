#pragma once

#include <optional>

#include "engine/cache.hpp"
#include "engine/request.hpp"
#include "packing/unpacker.hpp"
#include "store/key_handle.hpp"

namespace memlease {

// Whether a write is done, or must be tried again after making room.
enum class Attempt { kFinished, kNeedsRoom };

// One thread's way into the cache, and the steps that all commands share.
struct Workspace {
  Workspace(Cache& shared, std::size_t thread);

  KeyHandle lock(const Command& command) { return {store, writer, command.key, command.hash, now}; }
  // The key must be locked, for as long as this lives.
  KeyLeases leases_of(const Command& command) const {
    return cache.leases.lock(command.key, command.hash, now);
  }
  bool held_off(const Command& command) const {
    return cache.leases.may_know(command.hash) && leases_of(command).held_off();
  }

  // The key's item, if the command may see it.
  static Item* visible(const KeyHandle& key, const Command& command) {
    Item* item = key.item();
    if (item == nullptr || item->kind() == ItemKind::kNormal) [[likely]]
      return item;
    return command.has(Command::kMeta) && item->kind() != ItemKind::kDeleted ? item : nullptr;
  }
  std::uint64_t shown_cas(std::uint64_t cas) const { return options.use_cas ? cas : 0; }
  inline Time expiry_for(std::int64_t exptime) const;
  inline Attributes new_attributes(const Command& command, Time expires) const;
  // For a write that builds on the old value, and so is no newer than it.
  Attributes kept_attributes(const Command& command, const Item& item) const;

  // Calls `attempt(key)` until it is done. Fails if no room can be made.
  template <typename Try>
  Room with_room(const Command& command, Try attempt);
  // The same, calling `attempt(key, content)` with the command's value.
  template <typename Try>
  Room with_content(const Command& command, Upload* upload, Try attempt);
  // For a write that lacks room. Nothing once waiting is of no more use.
  Pause await_room(Room room, Client& client) const;

  // Deletes the key's item, keeping it for lease readers if --stale-for says so.
  void bury(KeyHandle& key) const;
  // Refuses the meta client that is refreshing an item which this command cannot see.
  void outdate_hidden_item(KeyHandle& key, const Command& command) const;

  // Every write ends here, even one that failed, with its key still locked. `stored` is whether it
  // left the key's item; `unstored` is the value of a fill that did not.
  void end_write(KeyHandle& key, const Request& request, Write write, bool stored,
                 const Offer* unstored = nullptr) const {
    if (cache.leases.may_know(request.command().hash)) [[unlikely]]
      tell_leases(key, request.command(), write, stored, unstored);
    if (cache.tiers.active() && write.kind != Write::kRefusedFill) [[unlikely]]
      tell_tiers(request);
  }
  // Every command ends here, but for a plain read.
  Pause answer(const Request& request, const Result& result) {
    if (observed) [[unlikely]]
      observe(request, result);
    deliver(result, request.reply);
    return kDone;
  }
  // A packed value is only copied here, and is sent once its key is unlocked.
  template <typename Function>
  void deliver(const Result& result, const Function& reply) {
    result.packed ? hold_back(result) : reply(result);
  }

  Cache& cache;
  const CacheOptions& options;
  Store& store;
  Writer& writer;
  ThreadStats& stats;
  HotKeys& hot_keys;
  Unpacker unpacker;
  Result held_result;
  Time now{};
  bool observed = false;  // By `watch` or `stats detail`.

 private:
  Room make_room(const Command& command);
  void hold_back(Result result);
  void tell_leases(KeyHandle& key, const Command& command, Write write, bool stored,
                   const Offer* unstored) const;
  void tell_tiers(const Request& request) const;
  void observe(const Request& request, const Result& result) const;
};

Time Workspace::expiry_for(std::int64_t exptime) const {
  constexpr std::int64_t kLongestRelative = 30 * 24 * 3600;
  constexpr std::int64_t kLatest = std::int64_t{1} << 40;  // Keeps microseconds within range.
  if (exptime == 0) return kNever;
  if (exptime <= kLongestRelative) return now + std::chrono::seconds(exptime);
  return now + (std::chrono::seconds(std::min(exptime, kLatest)) - cache.clock.unix_now());
}

Attributes Workspace::new_attributes(const Command& command, Time expires) const {
  Attributes attributes{.flags = command.flags, .expires = expires};
  if (options.gutter_ttl) attributes.cap = now + *options.gutter_ttl;
  if (command.has(Command::kOwnCas)) attributes.cas = command.new_cas;
  return attributes;
}

template <typename Try>
Room Workspace::with_room(const Command& command, Try attempt) {
  for (;;) {
    if (KeyHandle key = lock(command); attempt(key) == Attempt::kFinished) [[likely]]
      break;
    const Room room = make_room(command);
    if (room != Room::kMade) return room;
  }
  store.after_write(writer, now);
  return Room::kMade;
}

template <typename Try>
Room Workspace::with_content(const Command& command, Upload* upload, Try attempt) {
  std::optional<Upload> copy;
  if (upload == nullptr && command.value.size() > store.geometry().max_inline_value) [[unlikely]] {
    upload = &copy.emplace(store, writer, command.hash, command.value.size());
    std::string_view bytes = command.value;
    if (const Room room = upload->write(bytes, now); room != Room::kMade) return room;
  }
  const Content content{upload == nullptr ? command.value : std::string_view(), upload};
  return with_room(command, [&](KeyHandle& key) { return attempt(key, content); });
}

}  // namespace memlease
