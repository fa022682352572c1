#pragma once

#include "engine/workspace.hpp"

// What every read reports and counts, whichever way it runs.
namespace memlease::commands {

// For a result whose `has_value` is settled.
[[gnu::always_inline]] inline void describe_value(const Item& item, Result& result) {
  result.value = item.value();
  result.flags = item.flags();
  if (!item.packed()) [[likely]]
    return;
  result.packed = result.has_value;
  if (!result.has_value) result.value = {};
  result.value.size = item.value_size();
}

[[gnu::always_inline]] inline void describe_item(const Workspace& work, const KeyHandle& key,
                                                 const Command& command, Result& result) {
  const Item& item = *key.item();
  result.cas = work.shown_cas(key.cas());
  const bool already_has_it =
      command.has(Command::kCompare) && command.op == Op::kGet && command.cas == result.cas;
  result.has_value = !command.has(Command::kNoValue) && !already_has_it;
  describe_value(item, result);
  if (!command.has(Command::kMeta)) return;
  result.was_fetched = item.fetched();
  result.invalid = item.kind() == ItemKind::kInvalid;
  result.refresh_taken = item.refresh_taken();
  if (!command.has(Command::kWantsAges)) return;
  result.seconds_left = seconds_until(item.expires(), work.now);
  result.seconds_idle = item.seconds_idle(work.now);
}

[[gnu::always_inline]] inline void count_read(Workspace& work, const Command& command,
                                              const Result& result) {
  const bool hit = result.status == Status::kOk;
  if (command.has(Command::kTouch)) [[unlikely]] {
    work.stats[hit ? Stat("touch_hits") : Stat("touch_misses")].add();
  } else {
    work.stats[hit ? Stat("get_hits") : Stat("get_misses")].add();
  }
  if (command.op != Op::kGet) work.stats["cmd_lease_get"].add();
  work.hot_keys.note_read(command.key, command.hash, result.has_value ? result.value.size : 0,
                          work.now);
}

[[gnu::always_inline]] inline void note_hit(Workspace& work, KeyHandle& key, const Command& command,
                                            Result& result) {
  describe_item(work, key, command, result);
  if (!command.has(Command::kNoBump)) key.note_read();
  count_read(work, command, result);
}

[[gnu::always_inline]] inline void note_lapse(Workspace& work, const KeyHandle& key) {
  if (key.lapse() == KeyHandle::Lapse::kNone) [[likely]]
    return;
  const bool expired = key.lapse() == KeyHandle::Lapse::kExpired;
  work.stats[expired ? Stat("get_expired") : Stat("get_flushed")].add();
}

[[gnu::always_inline]] inline void note_miss(Workspace& work, const KeyHandle& key,
                                             const Command& command, Result& result) {
  result.status = Status::kNotFound;
  note_lapse(work, key);
  count_read(work, command, result);
}

// The same two, followed by what the command's options make it write.
Result read_hit(Workspace& work, KeyHandle& key, const Request& request);
Result read_miss(Workspace& work, KeyHandle& key, const Request& request);

}  // namespace memlease::commands
