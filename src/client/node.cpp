#include "node.hpp"

#include <utility>

#include "wire.hpp"

namespace memlease::client {

Node::Node(Address address, const ChannelSettings& settings, const Logger& logger, Retrier& retrier,
           std::size_t max_backlog)
    : address_(std::move(address)),
      settings_(settings),
      logger_(logger),
      retrier_(retrier),
      backlog_(max_backlog),
      delivery_(max_backlog) {}

std::string Node::last_failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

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

void Node::disconnect() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

std::string Node::about(std::string_view message) const {
  return printable(address_.to_string()).append(": ").append(message);
}

void Node::fail(const std::string& reason, const Debt& debt) {
  bool was_up = false;
  {
    const std::lock_guard lock(mutex_);
    was_up = state_.exchange(State::kDown) == State::kUp;
    failure_ = reason;
    idle_.clear();
    owe(debt);
  }
  retrier_.ensure_running();
  if (was_up) logger_(about("out of use: " + reason));
}

std::optional<std::string> Node::defer_if_down(const Debt& debt) {
  if (readable()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (state_ != State::kDown) return std::nullopt;
  owe(debt);
  return failure_;
}

void Node::owe(const Debt& debt) {
  for (const std::string_view key : debt.keys) backlog_.add_key(key);
  if (debt.prefix) backlog_.add_prefix(*debt.prefix);
}

bool Node::has_backlog() const {
  const std::lock_guard lock(mutex_);
  return !backlog_.empty();
}

void Node::try_to_recover() {
  if (state_ == State::kUp) return;
  try {
    const std::unique_ptr<Channel> channel = connect();
    channel->output() += "version\r\n";
    channel->flush();
    read_expected(*channel, "VERSION");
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
  if (state_ != State::kDown || is_delivering_) return;
  is_delivering_ = true;
  std::swap(delivery_, backlog_);
  state_ = State::kCatchingUp;
  lock.unlock();

  try {
    delivery_.deliver(channel);
    channel.finish();
  } catch (...) {
    lock.lock();
    take_back_delivery();
    throw;
  }

  lock.lock();
  const std::string delivered = delivery_.describe();
  delivery_.clear();
  is_delivering_ = false;
  if (state_ != State::kCatchingUp) return;  // Another write failed meanwhile.
  recovered_at_ = Clock::now();
  state_ = State::kUp;
  lock.unlock();
  logger_(about("back in use, after " + delivered));
}

void Node::take_back_delivery() {
  state_ = State::kDown;
  backlog_.add_all(delivery_);
  delivery_.clear();
  is_delivering_ = false;
}

void Node::reset_in_child() {
  idle_.clear();  // This closes only the child's descriptors, and sends nothing.
  if (is_delivering_) take_back_delivery();
}

}  // namespace memlease::client
