#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <string_view>

#include "engine/maintenance.hpp"
#include "packing/packer.hpp"
#include "session/session.hpp"

namespace memlease {

// Lets tests see inside a store.
struct StoreInspector {
  static ItemTable& table(Store& store) { return store.table_; }
  static UploadQueue& uploads(Store& store) { return store.uploads_; }
};

}  // namespace memlease

namespace memlease::testing {

// A server without sockets, on a clock that the test moves.
class Rig {
 public:
  explicit Rig(const CacheOptions& options = {},
               Duration unix_start = std::chrono::seconds(1'800'000'000));

  SessionContext& context(std::size_t thread = 0) { return contexts_[thread]; }
  Executor& background() { return executors_.back(); }
  // Does all the background work that is due.
  void maintain() { maintenance_->catch_up(); }
  // It is made on first use, and then takes the steps that the test gives it.
  Packer& packer();
  // Packs all that it would.
  void pack();
  void stop_packing() { packer_.reset(); }
  std::uint64_t stat(Stat stat) { return cache.stats()[stat]; }

  ManualClock clock;
  Cache cache;
  Host host;
  bool packs_eagerly = false;  // Even while everything fits.

 private:
  std::deque<Executor> executors_;
  std::deque<SessionContext> contexts_;
  std::optional<Maintenance> maintenance_;
  std::optional<Packer> packer_;
};

// A connection to a Rig. Destroying it disconnects.
class Peer final : public Waker {
 public:
  explicit Peer(Rig& rig, std::size_t thread = 0, Protocol protocol = Protocol::kAuto);

  // Sends bytes, and returns all that the session can answer without waiting.
  std::string ask(std::string_view request);
  // What has been answered since, if the session was woken or its time has come.
  std::string poll();

  bool waiting() const { return need_ == Session::Need::kWake; }
  bool closed() const { return need_ == Session::Need::kClose; }
  Session& session() { return session_; }
  void wake() override { woken_ = true; }

 private:
  std::string run();

  Rig& rig_;
  std::atomic<bool> woken_ = false;
  Session session_;
  Session::Need need_ = Session::Need::kInput;
  std::string input_;
  Output output_;
};

}  // namespace memlease::testing
