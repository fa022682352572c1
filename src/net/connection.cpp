#include "net/connection.hpp"

#include <fmt/core.h>

#include <array>

#include "base/log.hpp"
#include "net/endpoint.hpp"

namespace memlease {
namespace {

constexpr std::size_t kReadSize = 64 * 1024;
// For a connection that has not authenticated, when buffers are tight, and around a large value.
constexpr std::size_t kSmallSize = 2 * 1024;
constexpr std::size_t kMaxReadAhead = 4 * 1024 * 1024;
constexpr std::size_t kGroupInput = 16 * 1024;
constexpr std::size_t kMaxCopiedBacklog = 20 * 1024;
constexpr std::size_t kMaxDeferredReply = 8 * 1024;
constexpr std::size_t kMaxPieces = 64;
constexpr std::size_t kBulkSize = 192 * 1024;
constexpr std::size_t kMaxTlsRecord = 17 * 1024;
constexpr Duration kHandshakeTimeout = std::chrono::seconds(10);

void announce(Cache& cache, int socket, std::string_view type, std::string_view detail) {
  if (!cache.watchers.wanted(Watchers::kConnections) && !log::enabled(log::Level::kDebug)) return;
  const SocketName peer = SocketName::peer(socket);
  const bool local = peer.transport == "unix";
  const std::string event =
      fmt::format("type={} rip={} rport={} transport={}{} cfd={}", type, local ? "unix" : peer.host,
                  peer.port.empty() ? "0" : peer.port, local ? "local" : "tcp", detail, socket);
  cache.watchers.publish(Watchers::kConnections, event);
  log::debug("{}", event);
}

}  // namespace

void ConnectionContext::begin_group() {
  inbox.clear();
  outbox.clear();
  prefetcher.clear();
  // Each connection's input points into the inbox, so that must not grow in mid-group.
  inbox.prepare(kGroupInput + kMaxCopiedBacklog + (always_tight ? kSmallSize : kReadSize));
}

void ConnectionContext::account(std::size_t held_before, std::size_t held) {
  assert(buffered >= held_before);
  buffered += held - held_before;
  sessions.frugal = always_tight || buffered > buffer_budget / 2;
  // Other requests move little at a time past the budget, so only long reports can take it this
  // far.
  constexpr std::size_t kPerConnection = 16 * 1024;
  holders += (held != 0 ? 1 : 0) - (held_before != 0 ? 1 : 0);
  sessions.long_replies_unread = buffered > 2 * buffer_budget + holders * kPerConnection;
}

bool ConnectionContext::group_is_full() const { return inbox.size() >= kGroupInput; }

Connection::Connection(ConnectionContext& context, Waker& waker, std::unique_ptr<Stream> stream,
                       Protocol protocol, bool secure)
    : context_(context),
      executor_(context.sessions.executor),
      stream_(std::move(stream)),
      session_(context.sessions, waker, protocol, stream_->descriptor()),
      greeting_(secure),
      last_active_(executor_.cache().clock.now()) {
  announce(executor_.cache(), descriptor(), "conn_new", "");
}

Connection::~Connection() {
  context_.account(buffered_, 0);
  context_.send_queues.forget(descriptor());
}

void Connection::note_event(bool hung_up) {
  readable_ = true;
  hung_up_ = hung_up_ || hung_up;
  if (hung_up) session_.input_ended();
}

Connection::Next Connection::close(std::string_view reason) {
  context_.output.consume(context_.output.size());
  announce(executor_.cache(), descriptor(), "conn_close", fmt::format(" reason={}", reason));
  return {.close = true};
}

std::optional<Connection::Next> Connection::greet() {
  const Stream::State state = stream_->handshake();
  const Time deadline = last_active() + kHandshakeTimeout;
  if (state == Stream::State::kDrained && executor_.cache().clock.now() < deadline) {
    return Next{.wants_room = stream_->read_needs_room(), .deadline = deadline};
  }
  if (state != Stream::State::kReady) {
    executor_.stats()["ssl_handshake_errors"].add();
    log::verbose("a TLS handshake with {} failed", SocketName::peer(descriptor()).text());
    return close("error");
  }
  if (!stream_->resumed_session()) executor_.stats()["ssl_new_sessions"].add();
  greeting_ = false;
  return std::nullopt;
}

void Connection::receive() {
  if (greeting_) [[unlikely]] {
    outcome_ = greet();
    if (outcome_) return;
  }
  if (unsent_ && !session_.holds_output()) [[unlikely]] {
    const std::size_t owed = unsent_->size();
    if (!send_replies()) outcome_ = close("error");
    if (!unsent_ || unsent_->size() != owed)  // A slow download is not idleness.
      last_active_.store(executor_.cache().clock.now(), std::memory_order_relaxed);
    if (outcome_ || unsent_) return;
  }
  input_ = backlog_.bytes();
  readable_ =
      readable_ || awaited_bytes_ != 1;  // So that a slow upload is not taken for a stalled one.
  if (need_ != Session::Need::kInput) {
    runs_ = need_ != Session::Need::kClose;
    if (need_ == Session::Need::kWake && readable_) session_.note_unread(stream_->unread_bytes());
  } else if (readable_ && !ended_ && !read()) {
    outcome_ = close("error");
  }
}

// Reads into the session's upload if it has one, and then behind the backlog.
bool Connection::read() {
  std::array<iovec, kMaxPieces> pieces;
  const std::size_t windows =
      backlog_.empty() ? session_.upload_window(std::span(pieces).first(kMaxPieces - 1)).size() : 0;
  std::size_t window_size = 0;
  for (const iovec& window : std::span(pieces).first(windows)) window_size += window.iov_len;

  const bool small =
      awaiting_upload_ || sends_large_values_ || tight() || !session_.authenticated();
  const std::size_t room = small ? kSmallSize : kReadSize;
  const bool shares = backlog_.size() <= kMaxCopiedBacklog;
  Buffer& buffer = shares ? context_.inbox : backlog_;
  const std::size_t offset = shares ? buffer.size() : 0;
  if (shares) buffer.append(backlog_.bytes());
  char* const start = buffer.prepare(room);
  pieces[windows] = {start, room};

  const auto [size, state] = stream_->read(std::span(pieces).first(windows + 1));
  const std::size_t uploaded = std::min(size, window_size);
  if (uploaded != 0) session_.uploaded(uploaded);
  if (uploaded >= kReadSize / 2) sends_large_values_ = true;
  buffer.commit(start + (size - uploaded));
  input_ = buffer.bytes().substr(offset);
  executor_.stats()["bytes_read"].add(size);
  stall_.note_progress(size);
  // After a hang-up no further event will come, so read on until the end shows.
  readable_ = state == Stream::State::kReady || (hung_up_ && size != 0);
  ended_ = state == Stream::State::kEnded;
  runs_ = size != 0 && state != Stream::State::kFailed;
  return state != Stream::State::kFailed;
}

void Connection::run() {
  if (!std::exchange(runs_, false)) return;
  Output& output = unsent_ ? *unsent_ : context_.output;
  Session::OutputLimits limits;
  if (tight() || !session_.authenticated()) [[unlikely]]
    limits = {kSmallSize, kReadSize};
  const Session::Step step = session_.run(input_, output, limits);
  need_ = step.need;
  awaiting_upload_ = session_.uploading();
  if (!awaiting_upload_ && input_.size() >= kSmallSize) sends_large_values_ = false;
  last_active_.store(executor_.now(), std::memory_order_relaxed);
  if (context_.times_service) {
    executor_.stats().service_time.record(executor_.cache().clock.now() - executor_.now());
  }
  if (input_.data() == backlog_.bytes().data()) {
    backlog_.consume(step.used);
  } else {
    backlog_.clear();
    backlog_.append(input_.substr(step.used));
  }

  if (unsent_ || output.holds_pins() || output.size() > kMaxDeferredReply) {
    if (!send_replies()) outcome_ = close("error");
    if (unsent_) settle_buffers();  // Now, so that the rest of its group sees what it holds.
    return;
  }
  outbox_start_ = context_.outbox.size();
  outbox_size_ = output.size();
  context_.outbox.append(output.copied());
  output.consume(outbox_size_);
}

Connection::Next Connection::finish() {
  if (outbox_size_ != 0) {
    context_.output.append(
        context_.outbox.bytes().substr(outbox_start_, std::exchange(outbox_size_, 0)));
    if (!send_replies()) outcome_ = close("error");
  }
  const Next next = outcome_ ? *std::exchange(outcome_, std::nullopt) : plan();
  if (awaiting_upload_ || awaited_bytes_ != 1 || need_ == Session::Need::kWake) [[unlikely]]
    pace_upload();
  if (buffered_ != 0 || unsent_ || backlog_.capacity() != 0) settle_buffers();
  return next;
}

// Sends what it can, and keeps the rest in `unsent_`.
bool Connection::send_replies() {
  Output& output = unsent_ ? *unsent_ : context_.output;
  if (!session_.holds_output() && !send(output)) return false;
  if (output.empty()) [[likely]] {
    unsent_.reset();
    return true;
  }
  if (!unsent_) unsent_ = std::make_unique<Output>(output.take_rest());
  if (session_.holds_output()) return true;
  if (!unsent_->holds_pins()) context_.send_queues.lengthen(descriptor());
  return read_ahead();
}

bool Connection::send(Output& output) {
  while (!output.empty()) {
    std::array<iovec, kMaxPieces> pieces;
    const auto [size, state] = stream_->write(output.front(pieces));
    output.consume(size);
    executor_.stats()["bytes_written"].add(size);
    stall_.note_progress(size);
    if (state == Stream::State::kDrained) return true;
    if (state != Stream::State::kReady) return false;
  }
  session_.output_sent();
  return true;
}

// A client may send the whole of a huge multiget before it reads anything. Not reading on would
// leave both sides waiting.
bool Connection::read_ahead() {
  if (!session_.in_multiget() || need_ == Session::Need::kClose) return true;
  for (std::size_t searched = 0; readable_ && backlog_.size() < kMaxReadAhead &&
                                 context_.buffered - buffered_ < context_.buffer_budget / 2;) {
    if (backlog_.bytes().find('\n', searched) != std::string_view::npos) break;
    searched = backlog_.size();
    char* const start = backlog_.prepare(kReadSize);
    std::array<iovec, 1> piece{{{start, kReadSize}}};
    const auto [size, state] = stream_->read(piece);
    backlog_.commit(start + size);
    executor_.stats()["bytes_read"].add(size);
    if (size != 0) need_ = Session::Need::kTurn;
    readable_ = state == Stream::State::kReady || hung_up_;
    if (state == Stream::State::kFailed) return false;
    if (size == 0) break;
  }
  return true;
}

Connection::Next Connection::plan() {
  const bool blocked = unsent_ && !session_.holds_output();
  Next next{.wants_room = blocked || stream_->read_needs_room()};
  if (blocked) {
    state_.store("conn_mwrite", std::memory_order_relaxed);
  } else if (need_ == Session::Need::kClose || (need_ == Session::Need::kInput && ended_)) {
    return close("normal");
  } else if (need_ == Session::Need::kWake) {
    state_.store("conn_io_pending", std::memory_order_relaxed);
    next.deadline = session_.wake_at();
    return next;
  } else {
    state_.store(awaiting_upload_ ? "conn_nread" : "conn_waiting", std::memory_order_relaxed);
    next.again = need_ == Session::Need::kTurn || readable_;
    next.mid_value = awaiting_upload_ && readable_;
    if (need_ == Session::Need::kTurn) executor_.stats()["conn_yields"].add();
  }

  const bool holds_items = blocked ? unsent_->holds_pins() || awaiting_upload_ : awaiting_upload_;
  if (!holds_items) stall_.reset();
  if (next.again || (!holds_items && context_.idle_timeout == Duration::zero())) [[likely]]
    return next;

  const Time now = executor_.cache().clock.now();
  if (holds_items && !check_stall(next, now)) return close("error");
  if (context_.idle_timeout != Duration::zero()) {
    next.deadline = std::min(next.deadline, last_active() + context_.idle_timeout);
    if (now >= last_active() + context_.idle_timeout) {
      executor_.stats()["idle_kicks"].add();
      return close("idle_timeout");
    }
  }
  return next;
}

// While much of a value is missing, wakes for it in large pieces, and not for each packet. TLS may
// already have taken part of a record from the socket. A value that is queued gathers in the
// kernel.
void Connection::pace_upload() {
  std::size_t awaited = 1;
  if (session_.upload_queued()) {
    const std::size_t missing = session_.upload_missing();
    awaited = missing - std::min(missing - 1, backlog_.size());
  } else if (awaiting_upload_ && session_.upload_missing() >= kBulkSize + kMaxTlsRecord) {
    awaited = kBulkSize;
  }
  if (awaited != std::exchange(awaited_bytes_, awaited)) stream_->await_bytes(awaited);
}

// Cuts off a stalled transfer whose memory others need. Returns whether the connection goes on.
bool Connection::check_stall(Next& next, Time now) {
  if (const std::optional<Time> again = stall_.check(executor_.cache().store, now)) {
    next.deadline = *again;
    return true;
  }
  executor_.stats()["stall_kicks"].add();
  log::verbose("cut off a stalled transfer with {}", SocketName::peer(descriptor()).text());
  if (!awaiting_upload_) return false;
  session_.abandon_upload();
  awaiting_upload_ = false;
  need_ = Session::Need::kTurn;
  next.again = true;
  return true;
}

void Connection::settle_buffers() {
  if (backlog_.empty()) backlog_ = Buffer();
  const std::size_t held = backlog_.capacity() + (unsent_ ? unsent_->heap_bytes() : 0);
  context_.account(std::exchange(buffered_, held), held);
}

}  // namespace memlease
