#include "invalidator/outbox.hpp"

#include <iterator>
#include <utility>
#include <vector>

#include "invalidator/log.hpp"

namespace memlease::invalidator {
namespace {

constexpr std::size_t kBatchKeys = 1000;
constexpr std::chrono::milliseconds kFirstRetry{50};

}  // namespace

Outbox::Outbox(const Address& address, const Config& config)
    : max_backlog_(config.client.max_backlog),
      retry_interval_(config.client.retry_interval),
      connection_(address, config.connection),
      status_{.address = address.to_string()},
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Outbox::add(Invalidations more, const MarkPtr& since) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !status_.up || waiting_.keys.size() <= max_backlog_; });
  if (!waiting_origin_.mark) waiting_origin_ = {since, Clock::now()};
  waiting_.keys.insert(std::move_iterator(more.keys.begin()), std::move_iterator(more.keys.end()));
  waiting_.prefixes.merge(more.prefixes);
  flush_if_overflowed();
  changed_.notify_all();
}

MarkPtr Outbox::oldest() const {
  const std::lock_guard lock(mutex_);
  return sending_origin_.mark ? sending_origin_.mark : waiting_origin_.mark;
}

ServerStatus Outbox::status() const {
  const std::lock_guard lock(mutex_);
  ServerStatus status = status_;
  status.backlog = sending_ + waiting_.size();
  const Origin& origin = sending_origin_.mark ? sending_origin_ : waiting_origin_;
  if (origin.mark) status.backlog_age = Clock::now() - origin.added;
  return status;
}

void Outbox::run(const std::stop_token& stop) {
  Pause pause(kFirstRetry, retry_interval_);
  while (true) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [this] { return waiting_.size() > 0; })) return;
    Backlog backlog = std::exchange(waiting_, {});
    sending_origin_ = std::exchange(waiting_origin_, {});
    sending_ = backlog.size();
    const bool was_up = status_.up;
    changed_.notify_all();
    lock.unlock();

    std::string error = try_to_deliver(backlog);
    // An idle connection may have been closed by a server that is well.
    if (!error.empty() && was_up) error = try_to_deliver(backlog);
    conclude(std::move(backlog), error);
    if (error.empty()) {
      pause = Pause(kFirstRetry, retry_interval_);
    } else if (!pause.sleep(stop)) {
      return;
    }
  }
}

std::string Outbox::try_to_deliver(Backlog& backlog) {
  try {
    deliver(backlog);
    return "";
  } catch (const ServerError& error) {
    return error.what();
  }
}

// Keys go first, so that a server that refuses flushes still gets them.
void Outbox::deliver(Backlog& backlog) {
  auto& [keys, prefixes] = backlog;
  while (!keys.empty()) {
    const auto end =
        std::next(keys.begin(), static_cast<std::ptrdiff_t>(std::min(keys.size(), kBatchKeys)));
    const std::vector<std::string> batch(keys.begin(), end);
    connection_.remove(batch);
    keys.erase(keys.begin(), end);
    acknowledge(status_.deletes, batch.size(), backlog);
  }
  while (!prefixes.empty() && remove_prefix(*prefixes.begin())) {
    prefixes.erase(prefixes.begin());
    acknowledge(status_.prefix_deletes, 1, backlog);
  }
  if (prefixes.empty()) return;
  connection_.flush_all();
  log_recurring("flush " + status_.address, "flushed " + status_.address);
  prefixes.clear();
  acknowledge(status_.flushes, 1, backlog);
}

// Returns false if only a flush will do. A server that fails twice, yet answers in between, lacks
// the command; one that was merely away is not flushed for that.
bool Outbox::remove_prefix(const std::string& prefix) {
  if (prefix.empty()) return false;
  for (int tries = 0; tries < 2; ++tries) {
    try {
      connection_.remove_prefix(prefix);
      return true;
    } catch (const ServerError&) {
      connection_.version();
    }
  }
  return false;
}

void Outbox::acknowledge(std::uint64_t& counter, std::size_t count, const Backlog& left) {
  const std::lock_guard lock(mutex_);
  counter += count;
  sending_ = left.size();
}

void Outbox::conclude(Backlog left, const std::string& error) {
  const std::lock_guard lock(mutex_);
  if (status_.up && !error.empty()) log_warning(error + "; keeping its invalidations");
  if (!status_.up && error.empty()) log_info(status_.address + " is back, and has its backlog");
  status_.up = error.empty();
  if (!status_.up) {
    left.keys.merge(waiting_.keys);
    left.prefixes.merge(waiting_.prefixes);
    waiting_ = std::move(left);
    waiting_origin_ = sending_origin_;
    flush_if_overflowed();
  }
  sending_ = 0;
  sending_origin_ = {};
  changed_.notify_all();
}

void Outbox::flush_if_overflowed() {
  if (status_.up || waiting_.keys.size() <= max_backlog_) return;
  waiting_ = {.prefixes = {""}};
  log_recurring("overflow " + status_.address,
                "the backlog of " + status_.address + " overflowed; it will be flushed");
}

}  // namespace memlease::invalidator
