#include "engine/watchers.hpp"

#include <fmt/core.h>

#include "base/encoding.hpp"

namespace memlease {
namespace {

constexpr std::size_t kMaxBacklog = 128 * 1024;

std::string_view store_status(Status status) {
  switch (status) {
    case Status::kOk:
      return "stored";
    case Status::kExists:
      return "exists";
    case Status::kNotFound:
      return "not_found";
    case Status::kTooLarge:
      return "too_large";
    case Status::kNoMemory:
      return "no_memory";
    default:
      return "not_stored";
  }
}

std::string_view write_name(const Command& command) {
  switch (command.mode) {
    case Mode::kSet:
      return command.has(Command::kCompare) ? "cas" : "set";
    case Mode::kAdd:
      return "add";
    case Mode::kReplace:
      return "replace";
    case Mode::kAppend:
      return "append";
    case Mode::kPrepend:
      return "prepend";
    case Mode::kFill:
      return "lease-set";
    default:
      return command.mode == Mode::kIncrement ? "incr" : "decr";
  }
}

}  // namespace

Watchers::Subscription::Subscription(Watchers& watchers, unsigned topics, Waker& waker)
    : watchers_(watchers), topics_(topics), waker_(waker) {
  const Locked lock(watchers_.mutex_);
  watchers_.subscriptions_.push_back(this);
  watchers_.update_topics();
}

Watchers::Subscription::~Subscription() {
  const Locked lock(watchers_.mutex_);
  std::erase(watchers_.subscriptions_, this);
  watchers_.update_topics();
}

std::string Watchers::Subscription::take_lines() {
  const Locked lock(watchers_.mutex_);
  if (skipped_ != 0) lines_ += fmt::format("[skipped: {}]\n", std::exchange(skipped_, 0));
  return std::exchange(lines_, {});
}

void Watchers::update_topics() {
  unsigned topics = 0;
  for (const Subscription* subscription : subscriptions_) topics |= subscription->topics_;
  topics_ = topics;
}

std::size_t Watchers::count() const {
  const Locked lock(mutex_);
  return subscriptions_.size();
}

void Watchers::publish(Topic topic, std::string_view event) {
  const std::int64_t time = clock_.unix_now().count();
  const Locked lock(mutex_);
  const std::string line =
      fmt::format("ts={}.{:06} gid={} {}\n", time / 1'000'000, time % 1'000'000, ++events_, event);
  for (Subscription* subscription : subscriptions_) {
    if ((subscription->topics_ & topic) == 0) continue;
    if (subscription->lines_.empty()) subscription->waker_.wake();
    if (subscription->lines_.size() < kMaxBacklog) {
      subscription->lines_ += line;
    } else {
      ++subscription->skipped_;
      ++skipped_;
    }
  }
}

void Watchers::note_command(const Command& command, const Result& result, int connection) {
  const bool found = result.status == Status::kOk;
  if (command.is_read() || command.op == Op::kInspect) {
    if (!wanted(kFetchers)) return;
    publish(kFetchers, fmt::format("type=item_get key={} status={} clsid={} cfd={} size={}",
                                   percent_encode(command.key), found ? "found" : "not_found",
                                   found ? 1 : 0, connection, found ? result.value.size : 0));
  } else if (command.op == Op::kDelete) {
    if (!wanted(kDeletions) || !found) return;
    publish(kDeletions,
            fmt::format("type=deleted key={} cmd={} clsid=1 size={}", percent_encode(command.key),
                        command.has(Command::kMeta) ? "md" : "delete", result.value.size));
  } else if (wanted(kMutations)) {
    publish(
        kMutations,
        fmt::format("type=item_store key={} status={} cmd={} ttl={} clsid=1 cfd={} size={}",
                    percent_encode(command.key), store_status(result.status), write_name(command),
                    command.exptime, connection, found ? result.value.size : command.body_size));
  }
}

void Watchers::note_eviction(const Item& item, Time now) {
  if (!wanted(kEvictions)) return;
  publish(kEvictions, fmt::format("type=eviction key={} fetch={} ttl={} la={} clsid=1 size={}",
                                  percent_encode(item.key()), item.fetched() ? "yes" : "no",
                                  seconds_until(item.expires(), now), item.seconds_idle(now),
                                  item.value_size()));
}

}  // namespace memlease
