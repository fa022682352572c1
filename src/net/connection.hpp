#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/buffer.hpp"
#include "net/send_queues.hpp"
#include "net/stream.hpp"
#include "session/session.hpp"
#include "store/stall_watch.hpp"

namespace memlease {

// What the connections of one thread share. Only a connection that is left with bytes it could not
// run or send has buffers of its own.
struct ConnectionContext {
  SessionContext sessions;
  Duration idle_timeout;  // Zero for none.
  bool times_service;     // Whether to keep the histogram.
  std::size_t
      buffer_budget;  // Past this much in their own buffers, connections move less at a time.
  bool always_tight = false;  // There are too many threads for each to have full-sized buffers.
  std::size_t buffered = 0;
  std::size_t holders = 0;  // The connections that have some.
  SendQueues send_queues{};
  Output output{};
  // The input and the short replies of the group that is taking its turn.
  Buffer inbox{};
  Buffer outbox{};
  Prefetcher prefetcher{sessions.executor.cache().store};

  // For a connection whose own buffers have changed.
  void account(std::size_t held_before, std::size_t held);
  void begin_group();
  bool group_is_full() const;
};

// Carries bytes between a stream and a session, a turn at a time.
class Connection {
 public:
  // What to do after a turn.
  struct Next {
    bool close = false;
    bool again = false;       // Another turn, without waiting for an event.
    bool mid_value = false;   // That turn would read more of a large value.
    bool wants_room = false;  // An event when the socket can be written.
    Time deadline = kNever;   // A turn at this time, at the latest.
  };

  Connection(ConnectionContext& context, Waker& waker, std::unique_ptr<Stream> stream,
             Protocol protocol, bool secure);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void note_event(bool hung_up);

  // A turn is these, in order: at most one read, one run of the session, and its replies. A group
  // of connections takes each step together, which keeps that step's code in the processor's
  // caches.
  void receive();
  void parse(Batch& batch) {
    if (runs_) session_.parse_ahead(input_, batch, context_.prefetcher);
  }
  void run();
  Next finish();

  // Any thread may call these.
  int descriptor() const { return stream_->descriptor(); }
  Time last_active() const { return last_active_.load(std::memory_order_relaxed); }
  std::string_view state() const { return state_.load(std::memory_order_relaxed); }

 private:
  std::optional<Next> greet();
  // These return whether the connection is still usable.
  bool read();
  bool send_replies();
  bool send(Output& output);
  bool read_ahead();
  Next plan();
  void pace_upload();
  bool check_stall(Next& next, Time now);
  void settle_buffers();
  Next close(std::string_view reason);
  bool tight() const { return context_.always_tight || context_.buffered > context_.buffer_budget; }

  ConnectionContext& context_;
  Executor& executor_;
  std::unique_ptr<Stream> stream_;
  Session session_;
  Buffer backlog_;  // Input that the session has yet to use.
  std::unique_ptr<Output> unsent_;
  std::size_t buffered_ = 0;  // This one's part of ConnectionContext::buffered.
  Session::Need need_ = Session::Need::kInput;
  // Of the current turn.
  bool runs_ = false;
  std::string_view input_;
  std::size_t outbox_start_ = 0;
  std::size_t outbox_size_ = 0;
  std::optional<Next> outcome_;

  bool greeting_;
  bool readable_ = true;
  bool hung_up_ = false;
  bool ended_ = false;
  bool awaiting_upload_ = false;
  bool sends_large_values_ = false;  // So a read takes little, and the next value is not copied.
  std::size_t awaited_bytes_ = 1;    // Fewer than these come without an event.
  StallWatch stall_;
  std::atomic<Time> last_active_;
  std::atomic<const char*> state_ = "conn_waiting";
};

}  // namespace memlease
