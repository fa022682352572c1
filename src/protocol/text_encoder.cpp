#include "protocol/text_encoder.hpp"

#include "protocol/meta_encoder.hpp"
#include "protocol/text_verb.hpp"

namespace memlease::text {
namespace {

// Holds any line but its key and value.
constexpr std::size_t kLineRoom = 128;

void encode_line(std::string_view line, Output& output) {
  output.commit(put_literal(put_bytes(output.prepare(line.size() + 2), line), "\r\n"));
}

void encode_list_entry(const Command& command, const Result& result, Output& output) {
  char* at = output.prepare(kLineRoom + command.key.size() + Output::room_for(result.value));
  const bool is_lease = result.status == Status::kLease;
  if (command.op != Op::kNoop && (result.status == Status::kOk || is_lease)) {
    at = is_lease ? put_literal(at, "LVALUE ") : put_literal(at, "VALUE ");
    at = put_bytes(at, command.key);
    if (is_lease) at = put_number(put_literal(at, " "), result.token);
    at = put_number(put_literal(at, " "), result.flags);
    at = put_number(put_literal(at, " "), result.value.size);
    if (command.verb == kGets) at = put_number(put_literal(at, " "), result.cas);
    at = put_literal(output.put_value(put_literal(at, "\r\n"), result.value), "\r\n");
  }
  if (command.has(Command::kEndsList)) at = put_literal(at, "END\r\n");
  output.commit(at);
}

[[gnu::noinline]] void encode_report(const Report& report, Output& output) {
  for (const auto& [name, value] : report) {
    output.append("STAT ");
    output.append(name);
    output.append(" ");
    encode_line(value, output);
  }
  encode_line("END", output);
}

void encode_success(const Command& command, const Result& result, Output& output) {
  char* at = output.prepare(kLineRoom);
  switch (command.verb) {
    case kStore:
      at = put_literal(at, "STORED");
      break;
    case kDelete:
      at = put_literal(at, "DELETED");
      break;
    case kTouch:
      at = put_literal(at, "TOUCHED");
      break;
    case kArithmetic:
      at = put_number(at, result.number);
      break;
    case kVersion:
      at = put_bytes(put_literal(at, "VERSION "), kMemcachedVersion);
      break;
    case kStats:
      return encode_report(*result.report, output);
    case kSilent:
      return;
    default:
      at = put_literal(at, "OK");
  }
  output.commit(put_literal(at, "\r\n"));
}

}  // namespace

[[gnu::flatten]] void encode(const Command& command, const Result& result, Output& output) {
  const bool is_meta = is_meta_verb(command.verb);
  if (is_error(result.status)) [[unlikely]] {
    const bool silent =
        (command.has(Command::kQuiet) && !is_meta) || result.status == Status::kNotThisProtocol;
    if (!silent) encode_line(error_text(result.status), output);
  } else if (command.has(Command::kInList)) {
    encode_list_entry(command, result, output);
  } else if (is_meta) {
    encode_meta(command, result, output);
  } else if (command.has(Command::kQuiet)) {
    return;
  } else if (result.status == Status::kOk) {
    encode_success(command, result, output);
  } else if (result.status == Status::kNotFound) {
    encode_line("NOT_FOUND", output);
  } else {
    encode_line(result.status == Status::kExists ? "EXISTS" : "NOT_STORED", output);
  }
}

}  // namespace memlease::text
