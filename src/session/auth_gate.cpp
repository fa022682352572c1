#include "session/auth_gate.hpp"

#include "protocol/text_verb.hpp"

namespace memlease {

void AuthGate::conclude(Status status, Result& result, ThreadStats& stats) {
  result.status = status;
  if (status == Status::kAuthContinue) return;
  open_ = status == Status::kOk;
  stats["auth_cmds"].add();
  if (!open_) stats["auth_errors"].add();
}

// The credentials are the value of a `set`: a user, a space and a password.
void AuthGate::answer_text(Command& command, Result& result, ThreadStats& stats) {
  result.status = command.fault;
  if (command.has(Command::kCloses)) return;
  if (command.has_more_keys()) {  // A multiget gets one error, at its end.
    result.status = command.fault == Status::kOk ? Status::kNotFound : command.fault;
    return;
  }
  command.options &= ~Command::kQuiet;
  if (command.verb != text::kStore || command.mode != Mode::kSet ||
      command.has(Command::kCompare)) {
    result.status = Status::kUnauthenticated;
  } else if (command.body_size > kMaxCredentials) {
    result.status = Status::kAuthTooLong;
  } else if (command.fault == Status::kOk) {
    const std::size_t space = command.value.find(' ');
    const bool accepted =
        space != std::string_view::npos &&
        authenticator_->accepts(command.value.substr(0, space), command.value.substr(space + 1));
    conclude(accepted ? Status::kOk : Status::kAuthFailed, result, stats);
  }
}

void AuthGate::answer_binary(Command& command, Result& result, ThreadStats& stats) {
  result.status = command.fault;
  if (command.has(Command::kCloses) || command.op == Op::kVersion) return;
  if (authenticator_ == nullptr) {
    result.status = Status::kUnknownCommand;
    return;
  }
  if (!command.is_sasl() || command.body_size > kMaxCredentials ||
      command.has(Command::kBodyFollows)) {
    result.status = Status::kUnauthenticated;
    command.options |= Command::kCloses;
    return;
  }

  if (!exchange_ || command.op == Op::kSaslStart) exchange_ = authenticator_->begin_sasl();
  if (command.op == Op::kSaslList) {
    reply_ = exchange_->mechanisms();
  } else {
    SaslExchange::Reply reply = command.op == Op::kSaslStart
                                    ? exchange_->start(command.key, command.value)
                                    : exchange_->step(command.value);
    conclude(reply.status, result, stats);
    reply_ = reply.status == Status::kOk ? "Authenticated" : std::move(reply.challenge);
    if (reply.status != Status::kAuthContinue) exchange_.reset();
  }
  result.value = Value(reply_);
}

}  // namespace memlease
