#include "engine/lower_tiers.hpp"

#include "engine/read_results.hpp"

namespace memlease::lower_tiers {
namespace {

bool needs_old_state(const Command& command) {
  if (command.fault != Status::kOk) return false;
  if (command.op == Op::kPut) {
    return command.has(Command::kCompare) ||
           (command.mode != Mode::kSet && command.mode != Mode::kFill);
  }
  if (command.op == Op::kDelete) {
    return command.has(Command::kCompare | Command::kInvalidate | Command::kEmpty);
  }
  return command.is_read() || command.op == Op::kArithmetic;
}

// A lease holder's value will be newer than a tier's.
bool wants_value(const Workspace& work, const KeyHandle& key, const Command& command) {
  if (key.item() != nullptr) return false;
  if (!work.cache.leases.may_know(command.hash)) return true;
  const KeyLeases leases = work.leases_of(command);
  return !leases.any_open() && !leases.held_off();
}

}  // namespace

Pause bring_in(Workspace& work, const Request& request) {
  Client& client = request.client;
  if (client.commands_fetched_for == 0 && !client.wait) {
    for (const Command& command : request.commands) {
      const bool lacks_body = command.has(Command::kBodyFollows) && request.upload == nullptr;
      if (!needs_old_state(command) || lacks_body) break;
      ++client.commands_fetched_for;
      const KeyHandle key = work.lock(command);
      if (command.is_read()) commands::note_lapse(work, key);
      if (!wants_value(work, key, command)) continue;
      work.cache.tiers.fetch(command.key, command.hash, client.persistent ? &client.tiers : nullptr,
                             work.now);
    }
  }
  return client.tiers.await_fetches(work.now);
}

bool arrive(Workspace& work, std::string_view key_text, const std::optional<Fetched>& fetched) {
  bool kept = false;
  if (fetched && fetched->expires > work.now &&
      !work.options.too_large(key_text.size(), fetched->value.size(), fetched->flags)) {
    const Command command{.key = key_text,
                          .value = fetched->value,
                          .hash = work.store.hash(key_text),
                          .flags = fetched->flags};
    work.with_content(command, nullptr, [&](KeyHandle& key, const Content& content) {
      if (!work.cache.tiers.is_current(key_text) || !wants_value(work, key, command)) {
        return Attempt::kFinished;
      }
      kept = key.store(work.new_attributes(command, fetched->expires), content);
      return kept ? Attempt::kFinished : Attempt::kNeedsRoom;
    });
  }
  if (kept) work.stats["total_items"].add();
  work.cache.tiers.end_fetch(key_text);
  return kept;
}

}  // namespace memlease::lower_tiers
