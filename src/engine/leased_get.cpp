#include "engine/commands.hpp"
#include "engine/read_results.hpp"

namespace memlease::commands {
namespace {

std::unique_ptr<Wait> begin_wait(Workspace& work, Client& client, std::size_t places,
                                 Time deadline) {
  return Wait::begin(work.cache.leases, places, work.cache.clock, client.waker, work.now, deadline);
}

Pause poll_wait(Workspace& work, Client& client) {
  if (!client.wait || client.wait->over()) return kDone;
  Wait& wait = *client.wait;
  const bool paused_before = wait.paused();
  // A peer that has stopped sending may be gone, so it must not hold the key's lease.
  if (!client.may_wait) wait.stop(work.now, false);
  const Pause pause = wait.poll(work.now);
  if (pause && !paused_before) work.stats["lease_waits"].add();
  if (!pause && paused_before) work.stats.lease_wait.record(work.now - wait.start());
  return pause;
}

Answer take_answer(Client& client, bool is_last) {
  if (!client.wait) return {};
  Answer answer = client.wait->take_next();
  if (!client.may_wait && answer.token == 0) answer.token = kHotMissToken;
  if (is_last) client.wait.reset();
  return answer;
}

// A hit, or a value that came while the request waited, which is as good.
std::optional<Result> find_value(Workspace& work, KeyHandle& key, const Request& request,
                                 const Answer& answer) {
  const Command& command = request.command();
  if (Workspace::visible(key, command) != nullptr) {
    if (answer.token > kHotMissToken) work.leases_of(command).close(answer.token);
    return read_hit(work, key, request);
  }
  if (!answer.value || answer.value->offer().expires <= work.now) return std::nullopt;
  const Offer& offer = answer.value->offer();
  const Result result{.has_value = true,
                      .flags = offer.flags,
                      .value = offer.value,
                      .cas = work.shown_cas(offer.cas),
                      .seconds_left = seconds_until(offer.expires, work.now)};
  count_read(work, command, result);
  return result;
}

Pause answer_lease_get(Workspace& work, const Request& request, const Answer& answer) {
  const Command& command = request.command();
  work.store.fit_to_heap(work.writer, work.now);
  KeyHandle key = work.lock(command);
  if (const auto found = find_value(work, key, request, answer))
    return work.answer(request, *found);

  Result result = read_miss(work, key, request);
  result.status = Status::kLease;
  result.token = answer.token != 0 ? answer.token : work.leases_of(command).acquire();
  if (result.token == kHotMissToken) {
    work.stats["lease_hot_misses"].add();
    work.hot_keys.note_contention(command.key, command.hash, work.now);
  } else {
    request.client.unsent_grants.push_back({command.hash, result.token});
  }
  if (const Item* stale = key.item(); stale != nullptr && stale->kind() == ItemKind::kDeleted) {
    result.has_value = true;
    describe_value(*stale, result);
  }
  return work.answer(request, result);
}

void begin_lease_wait(Workspace& work, const Request& request) {
  const auto last = std::ranges::find_if_not(request.commands, &Command::has_more_keys);
  const std::span<const Command> keys(request.commands.begin(), last + 1);
  const auto missing = std::ranges::count_if(keys, [&](const Command& command) {
    const KeyHandle key = work.lock(command);
    note_lapse(work, key);
    return Workspace::visible(key, command) == nullptr;
  });
  if (missing == 0) return;

  const Duration asked = std::chrono::milliseconds(keys.front().wait_ms);
  Client& client = request.client;
  client.wait = begin_wait(work, client, static_cast<std::size_t>(missing),
                           work.now + std::min(asked, work.options.leases.timeout));
  for (std::size_t position = 0; client.wait && position < keys.size(); ++position) {
    const Command& command = keys[position];
    const KeyHandle key = work.lock(command);
    if (Workspace::visible(key, command) != nullptr) continue;
    KeyLeases leases = work.leases_of(command);
    if (leases.any_open()) work.hot_keys.note_contention(command.key, command.hash, work.now);
    if (!client.wait->join(leases, position, false)) break;
  }
}

// Whether another request has come behind the one that this read is part of. That one is a
// multiget, or a run of quiet reads with the command that ends it.
bool is_followed(const Request& request) {
  const auto last = std::ranges::find_if_not(request.commands, [](const Command& command) {
    return command.has_more_keys() || command.has(Command::kQuiet);
  });
  return last != request.commands.end() && last->end < request.input_end;
}

// Returns whether the read is now held.
bool hold(Workspace& work, const Request& request, KeyLeases& leases) {
  Client& client = request.client;
  if (is_followed(request)) client.auto_lease->note_shared(work.now);
  const std::optional<Time> deadline = client.auto_lease->hold_until(work.now);
  if (deadline && client.may_wait) client.wait = begin_wait(work, client, 1, *deadline);
  if (!client.wait) return false;
  client.wait->join(leases, 0, true);
  client.bytes_behind_held_read = request.input_end - request.command().end;
  return true;
}

// Returns false if the read is held instead.
bool answer_auto_leased_get(Workspace& work, const Request& request, Answer answer,
                            AutoPatterns::Pattern& pattern) {
  const Command& command = request.command();
  std::unique_ptr<AutoLease>& auto_lease = request.client.auto_lease;
  KeyHandle key = work.lock(command);
  if (const auto found = find_value(work, key, request, answer)) {
    if (auto_lease && auto_lease->has_missed(command.hash)) {
      KeyLeases leases = work.leases_of(command);
      auto_lease->note_hit(leases);
    }
    work.answer(request, *found);
    return true;
  }

  if (!auto_lease) {
    auto_lease = std::make_unique<AutoLease>(work.cache.leases, work.cache.clock,
                                             work.options.auto_lease_wait);
  }
  {
    KeyLeases leases = work.leases_of(command);
    if (auto_lease->try_lease(leases, answer)) {
      work.hot_keys.note_contention(command.key, command.hash, work.now);
      if (!answer.waited && hold(work, request, leases)) return false;
      work.stats["lease_hot_misses"].add();
    }
    auto_lease->note_miss(leases, answer, work.now);
  }
  ++pattern.misses;
  work.answer(request, read_miss(work, key, request));
  return true;
}

}  // namespace

Pause lease_get(Workspace& work, const Request& request) {
  return answer_lease_get(work, request, {});
}

Pause lease_wait(Workspace& work, const Request& request) {
  const Command& command = request.command();
  Client& client = request.client;
  if (!std::exchange(client.answering_wait_list, true) && client.may_wait && command.wait_ms != 0) {
    begin_lease_wait(work, request);
  }
  if (const Pause pause = poll_wait(work, client)) return pause;
  client.answering_wait_list = command.has_more_keys();
  return answer_lease_get(work, request, take_answer(client, !command.has_more_keys()));
}

Pause auto_leased_get(Workspace& work, const Request& request, AutoPatterns::Pattern& pattern) {
  const Command& command = request.command();
  Client& client = request.client;
  if (!client.wait) {
    if (client.auto_lease) client.auto_lease->note_read(command.hash, work.now);
    work.store.fit_to_heap(work.writer, work.now);
    if (answer_auto_leased_get(work, request, {}, pattern)) return kDone;
  } else if (request.input_end - command.end > client.bytes_behind_held_read) {
    if (is_followed(request)) client.auto_lease->note_shared(work.now);
    client.wait->stop(work.now, true);
  }
  if (const Pause pause = poll_wait(work, client)) return pause;
  answer_auto_leased_get(work, request, take_answer(client, true), pattern);
  return kDone;
}

}  // namespace memlease::commands
