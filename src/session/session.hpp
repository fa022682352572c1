#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/output.hpp"
#include "engine/executor.hpp"
#include "engine/prefetcher.hpp"
#include "protocol/text_parser.hpp"
#include "session/auth_gate.hpp"
#include "session/host.hpp"
#include "session/task.hpp"

namespace memlease {

enum class Protocol : std::uint8_t { kAuto, kText, kBinary };

// What the sessions of one thread share.
struct alignas(128) SessionContext {
  Executor& executor;
  const Host& host;
  Batch batch{};
  Prefetcher prefetcher{executor.cache().store};
  // The thread's connections hold much in buffers, so no long request is awaited or held whole.
  bool frugal = false;
  // They hold several replies that went far past the output limits.
  bool long_replies_unread = false;
};

// One connection as a state machine: bytes in, bytes out. It owns no buffer and does no I/O.
class Session {
 public:
  enum class Need : std::uint8_t {
    kInput,  // Run it again with more input.
    kTurn,   // Run it again once the output is sent.
    kWake,   // Run it again when woken, or at wake_at(). Extra runs do no harm.
    kClose,  // Send the output, and close.
  };
  struct Step {
    std::size_t used;  // Of the input. The rest must be offered again.
    Need need;
  };
  // It stops once the output holds this much. One reply may go past them.
  struct OutputLimits {
    std::size_t copied = 64 * 1024;
    std::size_t total = 512 * 1024;
  };

  // A session that is not `persistent` serves one datagram, and never waits for other clients.
  Session(SessionContext& context, Waker& waker, Protocol protocol, int id, bool persistent = true);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Optional, before a run() with the same input; `batch` must last until then. Sessions that share
  // a prefetcher, and run in the same order, hide each other's cache misses.
  void parse_ahead(std::string_view input, Batch& batch, Prefetcher& prefetcher);

  Step run(std::string_view input, Output& output, const OutputLimits& limits);
  Time wake_at() const { return wake_at_; }
  // If so, the output must not be sent before the next run.
  bool holds_output() const { return client_.tiers.unconfirmed(); }
  void output_sent() { client_.note_replies_sent(); }
  // Before a run of a session that waits: this much input has come, and was not read.
  void note_unread(std::size_t bytes) { unread_ = bytes; }
  // The peer has stopped sending, and may be gone. Its requests no longer wait.
  void input_ended() { client_.may_wait = false; }

  bool authenticated() const { return gate_.open(); }
  // Whether it is part of the way through a multiget's line.
  bool in_multiget() const { return text_parser_.in_list(); }

  // While a large value arrives, input may be read straight into item memory.
  bool uploading() const;
  // Whether it waits for its turn to do so, which it needs no more once all of it has come.
  bool upload_queued() const;
  // With what must follow the value.
  std::size_t upload_missing() const;
  std::span<iovec> upload_window(std::span<iovec> pieces) const;
  void uploaded(std::size_t size);
  // Frees that memory. The next run fails the request, and skips the rest of the value.
  void abandon_upload();

 private:
  struct Text;
  struct Binary;
  struct Body;
  // A batch, the bytes that it came from, and the parser as it was after them.
  struct Parsed {
    std::span<Command> commands;
    std::size_t size = 0;
    text::Parser text_parser;
    Prefetcher* prefetcher = nullptr;
    std::size_t position = 0;  // Of the first command, in the prefetcher.
  };
  // Nothing if the session can go on.
  using Stop = std::optional<Need>;

  Parsed parse(std::string_view input, Batch& batch, Prefetcher& prefetcher) const;
  template <typename Dialect>
  Need run_as(std::string_view& input, Output& output, const OutputLimits& limits);
  template <typename Dialect>
  Stop run_batch(std::string_view& input, Output& output, const OutputLimits& limits);
  template <typename Dialect>
  void run_special(std::span<Command> commands, Output& output);
  template <typename Dialect>
  Stop receive_body(std::string_view& input, Output& output);
  Need pause(Time until);

  SessionContext& context_;
  Executor& executor_;
  Client client_;
  AuthGate gate_;
  text::Parser text_parser_;
  std::optional<Parsed> parsed_ahead_;
  Protocol protocol_;
  bool closing_ = false;
  Time wake_at_ = kNever;
  std::size_t unread_ = 0;
  std::size_t skipping_ = 0;  // Bytes of a refused value that are still to come.
  std::unique_ptr<Body> body_;
  std::unique_ptr<Task> task_;
};

}  // namespace memlease
