#include "node.hpp"

#include <utility>

#include "wire.hpp"

namespace memlease::client {
namespace {

void command(Channel& channel, std::string_view line, std::string_view expected) {
  channel.output().append(line).append("\r\n");
  channel.flush();
  read_expected(channel, expected);
}

}  // namespace

Node::Node(Address address, const ChannelSettings& settings, const Logger& logger,
           std::size_t max_backlog)
    : address_(std::move(address)),
      settings_(settings),
      logger_(logger),
      max_backlog_(max_backlog) {}

std::unique_ptr<Channel> Node::connect() const {
  return std::make_unique<Channel>(address_, settings_);
}

std::unique_ptr<Channel> Node::borrow() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Channel> channel = std::move(idle_.back());
    idle_.pop_back();
    return channel;
  }
  return connect();
}

void Node::give_back(std::unique_ptr<Channel> channel) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(channel));
}

std::string Node::about(std::string_view message) const {
  return printable(address_.to_string()).append(": ").append(message);
}

void Node::fail(const std::string& reason, std::span<const std::string_view> keys) {
  bool was_up = false;
  {
    const std::lock_guard lock(mutex_);
    was_up = state_.exchange(State::kDown) == State::kUp;
    failure_ = reason;
    idle_.clear();
    for (const std::string_view key : keys) owe(key);
  }
  if (was_up) logger_(about("out of use: " + reason));
}

std::optional<std::string> Node::defer_if_down(std::span<const std::string_view> keys) {
  if (readable()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (state_ != State::kDown) return std::nullopt;
  for (const std::string_view key : keys) owe(key);
  return failure_;
}

void Node::owe(std::string_view key) {
  if (owes_flush_) return;
  backlog_.emplace(key);
  if (backlog_.size() <= max_backlog_) return;
  owes_flush_ = true;
  backlog_.clear();
}

bool Node::has_backlog() const {
  const std::lock_guard lock(mutex_);
  return owes_flush_ || !backlog_.empty();
}

void Node::try_to_recover() {
  if (readable()) return;
  try {
    const std::unique_ptr<Channel> channel = connect();
    command(*channel, "version", "VERSION");
    deliver_backlog(*channel);
  } catch (const ServerError& error) {
    std::unique_lock lock(mutex_);
    const bool is_news = std::exchange(failure_, error.what()) != error.what();
    lock.unlock();
    if (is_news) logger_(about(std::string("still out of use: ") + error.what()));
  }
}

void Node::deliver_backlog(Channel& channel) {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> keys(backlog_.begin(), backlog_.end());
  const bool flush = std::exchange(owes_flush_, false);
  backlog_.clear();
  state_ = State::kCatchingUp;
  lock.unlock();

  try {
    if (flush) command(channel, "flush_all", "OK");
    delete_all(channel, keys);
    channel.finish();
  } catch (const ServerError&) {
    lock.lock();
    state_ = State::kDown;
    owes_flush_ = owes_flush_ || flush;
    for (const std::string& key : keys) owe(key);
    throw;
  }

  lock.lock();
  if (state_ != State::kCatchingUp) return;  // Another write failed meanwhile.
  recovered_at_ = Clock::now();
  state_ = State::kUp;
  lock.unlock();
  logger_(about(flush ? "back in use, after a flush for the deletes that it missed"
                      : "back in use, after " + std::to_string(keys.size()) + " missed deletes"));
}

}  // namespace memlease::client
