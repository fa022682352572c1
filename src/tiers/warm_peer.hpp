#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "base/budget.hpp"
#include "base/counter.hpp"
#include "tiers/tier.hpp"

namespace memlease {

// The server that --warm-from names, as a tier: the queue of requests that a PeerLink carries to
// it. Their order is what keeps a fetch from bringing back a value that was deleted here.
class WarmPeer final : public Tier {
 public:
  struct Request {
    enum Kind { kFetch, kDelete } kind;
    std::string key;
  };
  // Written by the carrier.
  struct Counts {
    Counter hits;
    Counter misses;
    Counter overtaken;
    Counter errors;
    Counter deletes;
  };

  explicit WarmPeer(Budget& heap) : charge_(heap) {}

  // `notify` is called, on any thread, when the queue stops being empty, and at the end.
  void begin(std::function<void()> notify);
  // No more is queued after this. What is queued is still delivered.
  void end(std::string_view reason);

  bool active() const override { return active_; }
  Duration patience() const override { return std::chrono::milliseconds(100); }
  bool start_fetch(std::string_view key, std::uint64_t hash) override;
  void forget(std::string_view key, std::uint64_t hash,
              const std::shared_ptr<Countdown>& confirmation) override;
  void forget_prefix(std::string_view prefix) override;

  std::vector<Request> take_requests();
  // The oldest delete was acknowledged, or given up.
  void finish_delete();

  Counts counts;

 private:
  struct Delete {
    std::shared_ptr<Countdown> confirmation;
    std::size_t bytes;
  };

  void push(Request::Kind kind, std::string_view key) REQUIRES(mutex_);
  void end_locked(std::string_view reason) REQUIRES(mutex_);

  std::atomic<bool> active_ = false;
  Mutex mutex_;
  std::function<void()> notify_ GUARDED_BY(mutex_);
  std::vector<Request> requests_ GUARDED_BY(mutex_);
  std::deque<Delete> unfinished_ GUARDED_BY(mutex_);
  std::size_t unfinished_bytes_ GUARDED_BY(mutex_) = 0;
  Charge charge_ GUARDED_BY(mutex_);
};

}  // namespace memlease
