#include "invalidator/outbox.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "invalidator/log.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBatchKeys = 1000;
constexpr auto kFirstRetry = 50ms;

// A server that is up and this far behind slows the reading, which bounds the memory.
constexpr std::size_t kMaxWaitingKeys = 5'000;

// After this a server that is down stops holding the position back, and with it the database's log.
constexpr auto kLongestHold = 10s;

}  // namespace

void Debt::add(const Debt& later) {
  if (!reread_from) reread_from = later.reread_from;
  if (!since) since = later.since;
  clear = clear || later.clear;
}

Outbox::Outbox(const Address& address, const Config& config, Invalidations::Prefixes rule_prefixes)
    : options_(config.client),
      rule_prefixes_(std::move(rule_prefixes)),
      connection_(address, config.connection),
      status_{.address = address.to_string()},
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Outbox::add(Invalidations more, const MarkPtr& since) {
  std::unique_lock lock(mutex_);
  if (since) has_room_.wait(lock, [this] { return !is_up() || waiting_.size() < kMaxWaitingKeys; });
  waiting_debt_.add({.reread_from = since, .clear = !since, .since = Clock::now()});
  waiting_.absorb(std::move(more));
  bound_backlog();
  lock.unlock();
  has_work_.notify_one();
}

Debt Outbox::debt() const {
  const std::lock_guard lock(mutex_);
  return whole_debt();
}

ServerStatus Outbox::status() const {
  const std::lock_guard lock(mutex_);
  ServerStatus status = status_;
  status.backlog = sending_ + waiting_.size();
  if (const auto since = whole_debt().since) status.backlog_age = Clock::now() - *since;
  return status;
}

void Outbox::run(const std::stop_token& stop) {
  Pause pause(kFirstRetry, options_.retry_interval);
  while (true) {
    std::unique_lock lock(mutex_);
    if (!has_work_.wait(lock, stop, [this] { return !waiting_.empty(); })) return;
    Invalidations backlog = std::exchange(waiting_, {});
    sending_debt_ = std::exchange(waiting_debt_, {});
    sending_ = backlog.size();
    lock.unlock();
    has_room_.notify_one();

    const std::optional<Failure> failure = try_to_deliver(backlog);
    conclude(std::move(backlog), failure);
    if (!failure) {
      pause = Pause(kFirstRetry, options_.retry_interval);
    } else if (!pause.sleep(stop)) {
      return;
    }
  }
}

std::optional<Outbox::Failure> Outbox::try_to_deliver(Invalidations& backlog) {
  try {
    deliver(backlog);
    return std::nullopt;
  } catch (const ServerRefusal& error) {
    return Failure{.error = error.what(), .refused = true};
  } catch (const ServerError& error) {
    return Failure{.error = error.what()};
  }
}

// Keys go first, so that a server that refuses prefixes still gets them.
void Outbox::deliver(Invalidations& backlog) {
  auto& [keys, prefixes] = backlog;
  while (!keys.empty()) {
    const std::size_t count = std::min(keys.size(), kBatchKeys);
    const std::size_t hits = remover_.remove_keys(std::span(keys).last(count), prefixes);
    keys.resize(keys.size() - count);
    const std::lock_guard lock(mutex_);
    status_.deletes += count;
    status_.delete_hits += hits;
    sending_ = backlog.size();
  }
  if (prefixes.empty()) return;
  remover_.remove_prefixes(prefixes);
  const std::lock_guard lock(mutex_);
  if (prefixes.contains("")) {
    ++status_.flushes;
  } else {
    status_.prefix_deletes += prefixes.size();
  }
}

void Outbox::conclude(Invalidations left, const std::optional<Failure>& failure) {
  const std::lock_guard lock(mutex_);
  if (is_up() && failure) log_warning(failure->error + "; keeping its invalidations");
  if (!is_up() && !failure) log_info(status_.address + " is back, and has its backlog");
  status_.error = failure ? failure->error : "";
  status_.refuses = failure && failure->refused;
  if (failure) {
    left.absorb(std::move(waiting_));
    waiting_ = std::move(left);
    waiting_debt_ = whole_debt();
    bound_backlog();
    has_room_.notify_one();
  } else {
    distinct_ = 0;
  }
  sending_ = 0;
  sending_debt_ = {};
}

Debt Outbox::whole_debt() const {
  Debt debt = sending_debt_;
  debt.add(waiting_debt_);
  if (is_up() || !debt.since || Clock::now() - *debt.since < kLongestHold) return debt;
  return {.clear = true, .since = debt.since};
}

void Outbox::bound_backlog() {
  // Sorting is put off until the backlog has grown by half, so that it costs little for each key.
  if (is_up() || waiting_.size() <= std::max(options_.max_backlog, distinct_ / 2 * 3)) return;
  waiting_.drop_repeats();
  if (waiting_.size() > options_.max_backlog) {
    waiting_.widen_to(rule_prefixes_);
    log_recurring("overflow " + status_.address,
                  "the backlog of " + status_.address + " overflowed; its tables will be cleared");
  }
  distinct_ = waiting_.size();
}

}  // namespace memlease::invalidator
