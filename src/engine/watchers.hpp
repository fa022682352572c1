#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/lock.hpp"
#include "base/waker.hpp"
#include "command/command.hpp"
#include "store/item.hpp"

namespace memlease {

// Passes events, in memcached's log format, to the connections that ran `watch`. Thread-safe.
class Watchers {
 public:
  enum Topic : unsigned {
    kFetchers = 1,
    kMutations = 2,
    kEvictions = 4,
    kDeletions = 8,
    kConnections = 16,
  };
  static constexpr std::size_t kMaxWatchers = 20;

  // One watcher. Lines past a bounded backlog are skipped, and counted.
  class Subscription {
   public:
    Subscription(Watchers& watchers, unsigned topics, Waker& waker);
    ~Subscription();
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;

    std::string take_lines();

   private:
    friend class Watchers;

    Watchers& watchers_;
    const unsigned topics_;
    Waker& waker_;
    std::string lines_;
    std::uint64_t skipped_ = 0;
  };

  explicit Watchers(const Clock& clock) : clock_(clock) {}

  bool wanted(unsigned topics) const {
    return (topics_.load(std::memory_order_relaxed) & topics) != 0;
  }
  std::size_t count() const;
  std::uint64_t skipped() const { return skipped_; }

  void note_command(const Command& command, const Result& result, int connection);
  void note_eviction(const Item& item, Time now);
  void publish(Topic topic, std::string_view event);

 private:
  void update_topics() REQUIRES(mutex_);

  const Clock& clock_;
  std::atomic<unsigned> topics_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
  mutable Mutex mutex_;
  std::vector<Subscription*> subscriptions_ GUARDED_BY(mutex_);
  std::uint64_t events_ GUARDED_BY(mutex_) = 0;
};

}  // namespace memlease
