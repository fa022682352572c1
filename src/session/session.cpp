#include "session/session.hpp"

#include "protocol/binary_encoder.hpp"
#include "protocol/binary_parser.hpp"
#include "protocol/text_encoder.hpp"
#include "session/admin.hpp"

namespace memlease {

struct Session::Text {
  static constexpr std::string_view kBodyEnd = text::Parser::kBodyEnd;
  static constexpr auto encode = text::encode;
  static constexpr auto stats = admin::text_stats;
  static constexpr auto kAuthenticate = &AuthGate::answer_text;
};

struct Session::Binary {
  static constexpr std::string_view kBodyEnd{};
  static constexpr auto encode = binary::encode;
  static constexpr auto stats = admin::binary_stats;
  static constexpr auto kAuthenticate = &AuthGate::answer_binary;
};

// A put whose value is still arriving.
struct Session::Body {
  Body(const Command& put, Executor& executor)
      : key(put.key),
        echo(put.echo),
        command(put),
        upload(std::in_place, executor.cache().store, executor.writer(), put.hash, put.body_size) {
    command.key = key;
    command.echo = echo;
  }

  void fail() {
    if (!upload) return;
    command.fault = Status::kNoMemory;
    unread = upload->missing();
    upload.reset();
  }

  std::string key;
  std::string echo;
  Command command;
  std::optional<Upload> upload;  // Empty once it has failed,
  std::size_t unread = 0;        // with this much of the value to come.
};

Session::Session(SessionContext& context, Waker& waker, Protocol protocol, int id, bool persistent)
    : context_(context),
      executor_(context.executor),
      client_{.waker = waker, .id = id, .may_wait = persistent, .persistent = persistent},
      gate_(context.host.authenticator),
      protocol_(protocol) {}

Session::~Session() { executor_.disconnect(client_); }

bool Session::uploading() const {
  return body_ && body_->upload && !client_.blocked_since && !upload_queued() &&
         client_.commands_fetched_for == 0;
}
bool Session::upload_queued() const { return body_ && body_->upload && body_->upload->queued(); }
std::size_t Session::upload_missing() const {
  return body_->upload->missing() + (protocol_ == Protocol::kText ? Text::kBodyEnd.size() : 0);
}
std::span<iovec> Session::upload_window(std::span<iovec> pieces) const {
  return uploading() ? body_->upload->window(pieces) : std::span<iovec>();
}
void Session::uploaded(std::size_t size) { body_->upload->advance(size); }
void Session::abandon_upload() { body_->fail(); }

Session::Parsed Session::parse(std::string_view input, Batch& batch, Prefetcher& prefetcher) const {
  ParseLimits limits{executor_.cache().store.geometry().max_inline_value, gate_.open()};
  if (!gate_.open()) {
    limits.max_buffered_value = AuthGate::kMaxCredentials;
  } else if (context_.frugal && !client_.answering_wait_list) [[unlikely]] {
    constexpr std::size_t kLongestWhenFrugal = 8 * 1024;
    limits.max_buffered_value = std::min(limits.max_buffered_value, kLongestWhenFrugal);
    limits.max_wait_bytes = kLongestWhenFrugal;
    limits.max_wait_keys = 2 * Batch::kSize;
  }
  Parsed parsed{.text_parser = text_parser_, .prefetcher = &prefetcher};
  batch.clear();
  parsed.size = protocol_ == Protocol::kText ? parsed.text_parser.parse(input, limits, batch)
                                             : binary::parse(input, limits, batch);
  parsed.commands = batch.commands();
  parsed.position = prefetcher.add(parsed.commands);
  return parsed;
}

void Session::parse_ahead(std::string_view input, Batch& batch, Prefetcher& prefetcher) {
  const bool between_requests = !closing_ && !task_ && !body_ && skipping_ == 0 && !holds_output();
  if (between_requests && protocol_ != Protocol::kAuto && !input.empty()) {
    parsed_ahead_ = parse(input, batch, prefetcher);
  }
}

Session::Step Session::run(std::string_view input, Output& output, const OutputLimits& limits) {
  executor_.begin();
  if (protocol_ == Protocol::kAuto) {
    if (input.empty()) return {0, Need::kInput};
    protocol_ = binary::recognizes(input[0]) ? Protocol::kBinary : Protocol::kText;
  }
  std::string_view rest = input;
  Need need = Need::kTurn;  // Replies that were held go out before more are added.
  if (!holds_output()) [[likely]] {
    need = protocol_ == Protocol::kText ? run_as<Text>(rest, output, limits)
                                        : run_as<Binary>(rest, output, limits);
  }
  unread_ = 0;
  if (holds_output()) [[unlikely]] {
    client_.tiers.confirm();
    if (holds_output()) need = pause(kNever);
  }
  if (need == Need::kInput && rest.empty() && !in_multiget()) client_.end_pipeline();
  return {input.size() - rest.size(), need};
}

Session::Need Session::pause(Time until) {
  wake_at_ = until;
  return until <= executor_.now() ? Need::kTurn : Need::kWake;
}

template <typename Dialect>
Session::Need Session::run_as(std::string_view& input, Output& output, const OutputLimits& limits) {
  for (;;) {
    Stop stop;
    if (closing_) return Need::kClose;
    if (task_) [[unlikely]] {
      if (const Pause until = task_->step(output, executor_.now())) return pause(*until);
      task_.reset();
    } else if (body_) {
      stop = receive_body<Dialect>(input, output);
    } else if (input.empty()) {
      return Need::kInput;
    } else if (skipping_ != 0) {
      const std::size_t skipped = std::min(skipping_, input.size());
      input.remove_prefix(skipped);
      skipping_ -= skipped;
    } else {
      stop = run_batch<Dialect>(input, output, limits);
    }
    if (stop) return *stop;
  }
}

template <typename Dialect>
Session::Stop Session::run_batch(std::string_view& input, Output& output,
                                 const OutputLimits& limits) {
  const bool trusted = gate_.open();
  if (!parsed_ahead_) context_.prefetcher.clear();
  const Parsed parsed =
      parsed_ahead_ ? *parsed_ahead_ : parse(input, context_.batch, context_.prefetcher);
  const std::span<Command> commands = parsed.commands;
  parsed_ahead_.reset();
  if (parsed.size == 0) return Need::kInput;

  // Stops before `commands[next]`, which will be parsed again.
  const auto stop_at = [&](std::size_t next, Stop stop) {
    if (next != 0) {
      if constexpr (std::is_same_v<Dialect, Text>) text_parser_.rewind_to_after(commands[next - 1]);
      input.remove_prefix(commands[next - 1].end);
    }
    return stop;
  };
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const Command& command = commands[i];
    const Index::Home& home = parsed.prefetcher->reach(parsed.position + i);
    if (output.copied().size() >= limits.copied || output.size() >= limits.total) [[unlikely]] {
      return stop_at(i, Need::kTurn);
    }
    const auto reply = [&](const Result& result) { Dialect::encode(command, result, output); };
    if (trusted && executor_.try_plain_read(command, client_, home, reply)) continue;
    if (trusted && command.has_key() && !command.has(Command::kBodyFollows)) [[likely]] {
      const Request request{commands.subspan(i), client_, reply, nullptr, input.size() + unread_};
      if (const Pause until = executor_.execute(request)) [[unlikely]]
        return stop_at(i, pause(*until));
      continue;
    }
    run_special<Dialect>(commands.subspan(i), output);
    if (task_ || closing_ || gate_.open() != trusted) return stop_at(i + 1, std::nullopt);
    if (command.op == Op::kStats || command.op == Op::kFlush) {
      // These take a while, so others go between them.
      if (i + 1 < commands.size()) return stop_at(i + 1, Need::kTurn);
    }
  }
  text_parser_ = parsed.text_parser;
  input.remove_prefix(parsed.size);
  return std::nullopt;
}

// All but a whole request for a key, from a client that has authenticated.
template <typename Dialect>
void Session::run_special(std::span<Command> commands, Output& output) {
  Command& command = commands.front();
  const admin::Context admin_context{executor_, context_.host, client_, output,
                                     !context_.long_replies_unread};
  Result result{.status = command.fault};
  if (!gate_.open() || command.is_sasl()) {
    (gate_.*Dialect::kAuthenticate)(command, result, executor_.stats());
  } else if (command.op == Op::kPut) {
    body_ = std::make_unique<Body>(command, executor_);
    if (!executor_.cache().options.too_large(command.key.size(), command.body_size, command.flags))
      return;
    body_->fail();
    body_->command.fault = Status::kTooLarge;
    return;
  } else if (command.op == Op::kAdmin) {
    task_ = admin::run(command, admin_context);
    return;
  } else if (command.op == Op::kStats) {
    task_ = Dialect::stats(command, admin_context);
    return;
  } else if (command.op == Op::kFlush) {
    result.status = executor_.flush(command);
  }
  Dialect::encode(command, result, output);
  if (command.has(Command::kBodyFollows)) skipping_ = command.body_size + Dialect::kBodyEnd.size();
  closing_ = command.has(Command::kCloses);
}

template <typename Dialect>
Session::Stop Session::receive_body(std::string_view& input, Output& output) {
  Body& body = *body_;
  if (body.upload && body.upload->missing() != 0) {
    const Time now = executor_.now();
    const bool arrived = !client_.may_wait || input.size() + unread_ >= upload_missing();
    if (!body.upload->admit(client_.waker, arrived)) {
      return pause(arrived ? now + std::chrono::milliseconds(1) : kNever);
    }
    Room room = body.upload->write(input, now);
    if (room == Room::kMade) room = body.upload->extend(now);
    if (room == Room::kMade) {
      client_.blocked_since.reset();
      if (body.upload->missing() != 0) return Need::kInput;
    } else if (const Pause until = executor_.workspace().await_room(room, client_)) {
      return pause(*until);
    } else {
      body.fail();
    }
  }
  if (body.upload) {
    if (input.size() < Dialect::kBodyEnd.size()) return Need::kInput;
    if (!input.starts_with(Dialect::kBodyEnd)) body.command.fault = Status::kBadData;
  }

  const auto reply = [&](const Result& result) { Dialect::encode(body.command, result, output); };
  const Request request{{&body.command, 1}, client_, reply, body.upload ? &*body.upload : nullptr};
  if (const Pause until = executor_.execute(request)) return pause(*until);
  skipping_ = body.unread + Dialect::kBodyEnd.size();
  body_.reset();
  return std::nullopt;
}

}  // namespace memlease
