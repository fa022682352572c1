#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backlog.hpp"
#include "channel.hpp"
#include "fork.hpp"
#include "memlease/client.hpp"
#include "retrier.hpp"

namespace memlease::client {

// Deletes that a server may have missed.
struct Debt {
  std::span<const std::string_view> keys;
  std::optional<std::string_view> prefix;  // An empty one is a flush.
};

// One server as this client sees it: its idle connections, its health, and the deletes owed to it.
// It is never readable while a delete is owed, in this process or in a child. Thread-safe.
class Node final : private ForkAware {
 public:
  // What is passed by reference must outlive the node. `retrier` must call try_to_recover().
  Node(Address address, const ChannelSettings& settings, const Logger& logger, Retrier& retrier,
       std::size_t max_backlog);

  bool readable() const {
    if (state_ == State::kUp) return true;
    retrier_.ensure_running();  // A child inherits the failure, but not the thread.
    return false;
  }

  // When it last came back from a failure.
  Clock::time_point recovered_at() const { return recovered_at_; }
  std::string last_failure() const;

  std::unique_ptr<Channel> connect() const;  // Throws ServerError.
  std::unique_ptr<Channel> borrow();         // An idle channel, or else connect().
  void give_back(std::unique_ptr<Channel> channel);
  void disconnect();  // Closes the idle channels.

  // `message`, with the server's address before it.
  std::string about(std::string_view message) const;

  // Takes the server out of use, owing it `debt`.
  void fail(const std::string& reason, const Debt& debt = {});

  // If the server is down, owes it `debt`, and returns why it is down.
  std::optional<std::string> defer_if_down(const Debt& debt);

  bool has_backlog() const;

  // If the server is down and now answers, delivers what it is owed and puts it back in use.
  void try_to_recover();

 private:
  // While it catches up, new writes go straight to the server, so the backlog has an end.
  enum class State { kUp, kDown, kCatchingUp };

  void owe(const Debt& debt);  // Needs the lock.
  void take_back_delivery();   // Needs the lock.
  void deliver_backlog(Channel& channel);

  void lock_for_fork() override { mutex_.lock(); }
  void reset_in_child() override;
  void unlock_after_fork() override { mutex_.unlock(); }

  const Address address_;
  const ChannelSettings& settings_;
  const Logger& logger_;
  Retrier& retrier_;

  mutable std::mutex mutex_;  // Guards every change to what follows.
  std::atomic<State> state_ = State::kUp;
  std::atomic<Clock::time_point> recovered_at_ = Clock::time_point::min();
  std::string failure_;
  std::vector<std::unique_ptr<Channel>> idle_;
  Backlog backlog_;
  Backlog delivery_;  // Taken from the backlog by the one thread that is delivering.
  bool is_delivering_ = false;
  ForkWatch fork_watch_{*this};
};

}  // namespace memlease::client
