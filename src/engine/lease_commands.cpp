// Executor: lease-get, lease-wait and lease-set.

#include "engine/executor.hpp"

namespace memlease {

ShardLock Executor::lease_get(const Command& command, Client& client, Result& result,
                              const Answer& answer) {
  stats_["cmd_lease_get"].add();
  store_.after_lease(writer_, now_);
  KeyHandle key = lock(command);
  if (visible(key, command) != nullptr) [[likely]] {
    if (answer.token != 0) key.leases().close(answer.token);
    report_hit(key, command, client, result);
    return key.keep_lock();
  }
  if (report_answer(answer, command, result)) return {};

  report_miss(key, command, client, result);
  result.status = Status::kLease;
  result.token = answer.token != 0 ? answer.token : key.leases().acquire();
  if (result.token == kHotMissToken) {
    stats_["lease_hot_misses"].add();
    hot_keys_.note_contention(command.key, command.hash, now_);
  } else {
    client.unsent_grants.push_back({std::string(command.key), command.hash, result.token});
  }
  if (const Item* stale = key.item(); stale != nullptr && stale->kind() == ItemKind::kDeleted) {
    result.value = stale->value();
    result.flags = stale->flags();
    result.has_value = true;
  }
  return key.keep_lock();
}

ShardLock Executor::lease_wait(std::span<const Command> commands, Client& client, Result& result) {
  const Command& command = commands.front();
  if (!client.answering_wait_list) {
    client.answering_wait_list = true;
    if (client.may_wait && command.amount != 0) begin_lease_wait(commands, client);
  }
  const std::optional<Answer> answer = take_answer(client);
  if (!answer) return {};
  client.answering_wait_list = command.has_more_keys();
  return lease_get(command, client, result, *answer);
}

void Executor::begin_lease_wait(std::span<const Command> commands, Client& client) {
  const auto last = std::ranges::find_if_not(commands, &Command::has_more_keys);
  const std::span<const Command> keys(commands.begin(), last + 1);
  const auto hits = [&](const Command& command) {
    return visible(lock(command), command) != nullptr;
  };
  if (std::ranges::all_of(keys, hits)) return;

  const auto asked =
      std::chrono::milliseconds(std::min<std::uint64_t>(keys.front().amount, INT32_MAX));
  client.wait = make_wait(client, now_ + std::min<Duration>(asked, options_.leases.timeout));
  bool granted = false;
  for (const Command& command : keys) {
    Waiter& waiter = client.wait->add(command, Waiter::Wants::kValueOrLease);
    if (granted) continue;
    KeyHandle key = lock(command);
    if (visible(key, command) != nullptr) continue;
    KeyLeases leases = key.leases();
    const std::uint64_t token = leases.acquire();
    granted = token != kHotMissToken;
    if (granted) {
      waiter.token = token;
      client.wait->note_grant();
    } else if (client.wait->enqueue(waiter, leases)) {
      hot_keys_.note_contention(command.key, command.hash, now_);
    }
  }
}

std::unique_ptr<Wait> Executor::make_wait(Client& client, Time deadline) {
  return std::make_unique<Wait>(store_, writer_, cache_.clock, client.waker, now_, deadline);
}

// Nothing while the client must go on waiting.
std::optional<Executor::Answer> Executor::take_answer(Client& client) {
  if (!client.wait) return Answer{};
  Wait& wait = *client.wait;
  if (!wait.over()) {
    const bool paused_before = wait.paused();
    // A peer that has stopped sending may be gone, so it must not hold the key's lease.
    if (!client.may_wait) wait.stop(now_, false);
    client.paused_until = wait.poll(now_);
    if (client.paused_until) {
      if (!paused_before) stats_["lease_waits"].add();
      return std::nullopt;
    }
    if (paused_before) stats_.lease_wait.record(now_ - wait.start());
  }
  Waiter& waiter = wait.take_next();
  answer_value_ = std::move(waiter.value);
  const Answer answer{.waited = true,
                      .token = client.may_wait || waiter.token != 0 ? waiter.token : kHotMissToken,
                      .value = answer_value_.get()};
  if (wait.all_taken()) client.wait.reset();
  return answer;
}

Executor::Attempt Executor::try_fill(KeyHandle& key, const Command& command, Client& client,
                                     const Content& content, Result& result) {
  KeyLeases leases = key.leases();
  const Time expires = expiry_for(command.exptime);
  const bool accepted =
      leases.standing(command.cas) == KeyLeases::Standing::kCurrent && !leases.held_off();
  if (expires <= now_) {
    leases.close(command.cas);
  } else if (accepted) {
    if (!key.store(new_attributes(command, expires), content)) return Attempt::kNeedsRoom;
    result.cas = shown_cas(key.cas());
    result.value.size = command.body_size;
    leases.fill(command.cas, share_item(key, leases));
    if (MissStamps* stamps = key.stamps()) stamps->note_filled(command.hash);
    tell_peer(command, client);
    stats_["total_items"].add();
    stats_["lease_fills"].add();
  } else {
    pass_to_waiters(key, leases, command.cas, command, content);
  }
  stats_["cmd_lease_set"].add();
  if (!accepted) stats_["lease_fills_refused"].add();
  result.status = accepted ? Status::kOk : Status::kNotStored;
  return Attempt::kDone;
}

// Closes a lease whose value is not stored. It is still new enough for those who came before.
void Executor::pass_to_waiters(KeyHandle& key, KeyLeases& leases, std::uint64_t token,
                               const Command& command, const Content& content) {
  std::shared_ptr<SharedValue> value;
  if (leases.has_waiters()) {
    value = share(content.upload != nullptr ? content.upload->value() : Value(content.bytes));
  }
  if (!value) return leases.close(token);
  const Attributes attributes = new_attributes(command, expiry_for(command.exptime));
  value->flags = attributes.flags;
  value->expires = std::min(attributes.expires, attributes.cap);
  value->cas = key.unused_cas();
  leases.fill(token, value);
}

// Null if waiters hold too many copies already.
std::shared_ptr<SharedValue> Executor::share(const Value& value) {
  LeaseCommons& commons = store_.lease_commons();
  if (commons.shared_bytes > commons.max_shared_bytes) return nullptr;
  return std::make_shared<SharedValue>(value, commons.shared_bytes);
}

std::shared_ptr<const SharedValue> Executor::share_item(const KeyHandle& key,
                                                        const KeyLeases& leases) {
  std::shared_ptr<SharedValue> value = leases.has_waiters() ? share(key.item()->value()) : nullptr;
  if (value) {
    value->flags = key.item()->flags();
    value->expires = key.item()->expires();
    value->cas = key.cas();
  }
  return value;
}

}  // namespace memlease
