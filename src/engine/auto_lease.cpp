// Executor: the lease rules, applied to plain reads and writes.

#include "engine/executor.hpp"

namespace memlease {

// A touch or a test for existence is followed by no fill, and `mg N` is a lease of its own.
bool Executor::auto_leased(const Command& command, const Client& client) const {
  return client.persistent && !command.has(Command::kNoValue | Command::kCreate) &&
         std::ranges::any_of(options_.auto_lease_prefixes, [&](const std::string& prefix) {
           return command.key.starts_with(prefix);
         });
}

ShardLock Executor::auto_lease_get(const Command& command, Client& client, Result& result) {
  const std::optional<Answer> answer = take_answer(client);
  if (!answer) return {};
  const bool is_check =
      !answer->waited && client.misses && client.misses->note_read(command.hash, now_);
  store_.after_lease(writer_, now_);

  if (KeyHandle key = lock(command); visible(key, command) != nullptr) {
    if (answer->token != 0) key.leases().close(answer->token);
    if (client.misses) forget_miss(key, command, client);
    report_hit(key, command, client, result);
    return key.keep_lock();
  } else if (report_answer(*answer, command, result)) {
    if (client.misses) forget_miss(key, command, client);
    return {};
  } else if (auto_lease_miss(key, command, client, *answer, is_check)) {
    report_miss(key, command, client, result);
    return {};
  }
  return auto_lease_get(command, client, result);  // It now has a wait to look at.
}

// Returns false if the read should wait instead of missing.
bool Executor::auto_lease_miss(KeyHandle& key, const Command& command, Client& client,
                               const Answer& answer, bool is_check) {
  if (!client.misses) {
    const std::size_t budget = std::max<std::size_t>(32768, options_.memory_limit / 16384);
    client.misses = std::make_unique<RecentMisses>(remembered_misses_, budget / options_.threads);
  }
  MissStamps& stamps = key.make_stamps();
  KeyLeases leases = key.leases();
  RecentMisses::Miss miss{.stamp = stamps.note_miss(command.hash), .held_off = leases.held_off()};

  const RecentMisses::Miss* earlier = client.misses->find(command.hash);
  if (earlier != nullptr && leases.standing(earlier->token) == KeyLeases::Standing::kCurrent) {
    miss.token = earlier->token;
  } else if (earlier != nullptr) {
    leases.close(earlier->token);
  }
  if (answer.token > kHotMissToken) {
    miss.token = answer.token;
  } else if (miss.token == 0 && !is_check && answer.token != kHotMissToken) {
    if (leases.close_overdue(options_.auto_lease_wait)) stamps.note_unfilled(command.hash, true);
    if (!stamps.barren(command.hash)) miss.token = leases.acquire(true);
  }

  if (miss.token == kHotMissToken) {
    hot_keys_.note_contention(command.key, command.hash, now_);
    if (!client.pipeline_deadline) client.pipeline_deadline = now_ + options_.auto_lease_wait;
    // With a grant in hand it has work to do, so two clients never wait for each other.
    if (!answer.waited && client.may_wait && !client.pipeline_has_grant &&
        now_ < *client.pipeline_deadline) {
      client.wait = make_wait(client, *client.pipeline_deadline);
      client.wait->enqueue(client.wait->add(command, Waiter::Wants::kValueOrAutoLease), leases);
      return false;
    }
    stats_["lease_hot_misses"].add();
    miss.token = 0;
  } else if (miss.token != 0) {
    miss.key = command.key;
    client.pipeline_has_grant = true;
  }
  client.misses->remember(command.hash, std::move(miss));
  return true;
}

bool Executor::is_auto_fill(const Command& command, const Client& client) {
  return (command.mode == Mode::kSet || command.mode == Mode::kAdd) &&
         !command.has(Command::kCompare) && client.misses->find(command.hash) != nullptr;
}

Executor::Attempt Executor::try_auto_fill(KeyHandle& key, const Command& command, Client& client,
                                          const Content& content, Result& result) {
  const RecentMisses::Miss& miss = *client.misses->find(command.hash);
  MissStamps& stamps = key.make_stamps();
  const bool deletes = expiry_for(command.exptime) <= now_;
  const bool held = held_off(key);
  const bool fresh =
      !held && (key.leases().standing(miss.token) == KeyLeases::Standing::kCurrent ||
                (!miss.held_off && !stamps.invalidated_since(command.hash, miss.stamp)));
  if (fresh || deletes) {
    if (try_put(key, command, content, result) == Attempt::kNeedsRoom) return Attempt::kNeedsRoom;
    const bool stored = result.status == Status::kOk && !deletes;
    if (stored) {
      KeyLeases leases = key.leases();
      leases.answer_all(share_item(key, leases));
      stats_["lease_fills"].add();
    }
    key.leases().close(miss.token);
    announce_write(key, command, client, stored, !deletes);
  } else {
    // As if it were stored and evicted at once: so an older value must not outlive it.
    const bool refused = command.mode == Mode::kAdd && (held || visible(key, command) != nullptr);
    result.status = refused ? Status::kNotStored : Status::kOk;
    result.cas = shown_cas(key.unused_cas());
    result.value.size = command.body_size;
    if (!refused) bury(key);
    KeyLeases leases = key.leases();
    pass_to_waiters(key, leases, miss.token, command, content);
    if (!refused) leases.void_fetch();
    stamps.note_filled(command.hash);
    stats_["lease_fills_refused"].add();
    tell_peer(command, client);
  }
  client.misses->forget(command.hash);
  client.misses->note_fill(command.hash, command.mode, now_);
  return Attempt::kDone;
}

void Executor::forget_miss(KeyHandle& key, const Command& command, Client& client) {
  const RecentMisses::Miss* miss = client.misses->find(command.hash);
  if (miss == nullptr) return;
  if (miss->token != 0) key.leases().close(miss->token);
  client.misses->forget(command.hash);
}

void Executor::release_auto_leases(Client& client) {
  client.misses->for_each([&](std::uint64_t hash, const RecentMisses::Miss& miss) {
    if (miss.token == 0) return;
    KeyHandle key = lock(miss.key, hash);
    KeyLeases leases = key.leases();
    if (leases.standing(miss.token) == KeyLeases::Standing::kCurrent) {
      key.make_stamps().note_unfilled(hash, false);
    }
    leases.close(miss.token);
  });
  client.misses.reset();
}

}  // namespace memlease
