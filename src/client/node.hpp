#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "channel.hpp"
#include "memlease/client.hpp"

namespace memlease::client {

// One server as this client sees it: its idle connections, its health, and the deletes owed to it.
// It is never readable while a delete is owed. Thread-safe.
class Node {
 public:
  // `settings` and `logger` must outlive the node.
  Node(Address address, const ChannelSettings& settings, const Logger& logger,
       std::size_t max_backlog);

  bool readable() const { return state_ == State::kUp; }

  // When it last came back from a failure.
  Clock::time_point recovered_at() const { return recovered_at_; }

  std::unique_ptr<Channel> connect() const;  // Throws ServerError.
  std::unique_ptr<Channel> borrow();         // An idle channel, or else connect().
  void give_back(std::unique_ptr<Channel> channel);

  // `message`, with the server's address before it.
  std::string about(std::string_view message) const;

  // Takes the server out of use, owing it a delete of each key.
  void fail(const std::string& reason, std::span<const std::string_view> keys = {});

  // If the server is down, owes it a delete of each key, and returns why it is down.
  std::optional<std::string> defer_if_down(std::span<const std::string_view> keys);

  bool has_backlog() const;

  // If the server is down and now answers, delivers what it is owed and puts it back in use.
  // Only one thread may call this.
  void try_to_recover();

 private:
  // While it catches up, new writes go straight to the server, so the backlog has an end.
  enum class State { kUp, kDown, kCatchingUp };

  void owe(std::string_view key);  // Needs the lock.
  void deliver_backlog(Channel& channel);

  const Address address_;
  const ChannelSettings& settings_;
  const Logger& logger_;
  const std::size_t max_backlog_;

  mutable std::mutex mutex_;  // Guards every change to what follows.
  std::atomic<State> state_ = State::kUp;
  std::atomic<Clock::time_point> recovered_at_ = Clock::time_point::min();
  std::string failure_;
  std::vector<std::unique_ptr<Channel>> idle_;
  std::unordered_set<std::string> backlog_;
  bool owes_flush_ = false;  // The backlog overflowed.
};

}  // namespace memlease::client
