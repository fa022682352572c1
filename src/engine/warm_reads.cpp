// Executor: reads that ask the warm peer first.

#include "engine/executor.hpp"

namespace memlease {
namespace {

// After this long a read is a miss. The fetch goes on, and a late value is still kept.
constexpr Duration kFetchPatience = std::chrono::milliseconds(100);

}  // namespace

// Fetches the missing keys of the reads at the front, all at once. Returns whether that pauses.
bool Executor::waits_for_peer(std::span<const Command> commands, Client& client) {
  if (client.fetched_reads == 0 && !client.wait) {
    for (const Command& command : commands) {
      if (command.op > Op::kLeaseWait) break;
      ++client.fetched_reads;
      KeyHandle key = lock(command);
      if (key.item() != nullptr) continue;
      KeyLeases leases = key.leases();
      if (leases.may_fetch() && cache_.warm_up.queue_fetch(command.key)) leases.begin_fetch();
      if (!leases.fetch_is_current() || !client.persistent) continue;
      if (!client.fetch) client.fetch = make_wait(client, now_ + kFetchPatience);
      client.fetch->enqueue(client.fetch->add(command, Waiter::Wants::kEndOfFetch), leases);
    }
  }
  if (client.fetch) client.paused_until = client.fetch->poll(now_);
  if (!client.paused_until) client.fetch.reset();
  return client.paused_until.has_value();
}

bool Executor::finish_fetch(std::string_view key_text, const std::optional<Fetched>& fetched) {
  const Command command{.key = key_text,
                        .value = fetched ? fetched->value : std::string_view(),
                        .hash = store_.table().hash(key_text),
                        .flags = fetched ? fetched->flags : 0};
  bool kept = false;
  if (fetched && fetched->expires > now_ &&
      !too_large(key_text.size(), command.value.size(), command.flags)) {
    with_content(command, nullptr, [&](KeyHandle& key, const Content& content) {
      KeyLeases leases = key.leases();
      if (!leases.fetch_is_current() || key.item() != nullptr) return Attempt::kDone;
      if (!key.store(new_attributes(command, fetched->expires), content))
        return Attempt::kNeedsRoom;
      leases.answer_all(share_item(key, leases));
      stats_["total_items"].add();
      kept = true;
      return Attempt::kDone;
    });
  }
  lock(command).leases().end_fetch();
  return kept;
}

}  // namespace memlease
