#include "protocol/meta_encoder.hpp"

#include <fmt/core.h>

#include "base/encoding.hpp"
#include "protocol/text_verb.hpp"

namespace memlease::text {
namespace {

// Holds a key in base64, an opaque token and every other flag.
constexpr std::size_t kMetaLineRoom = 640;

[[gnu::noinline]] char* put_key(char* at, const Command& command) {
  if (!command.has(Command::kBase64Key)) return put_bytes(at, command.key);
  return put_bytes(at, to_base64(command.key));
}

// Writes a flag that tells of the item, if this kind of reply has it.
char* put_item_flag(char* at, char flag, const Command& command, const Result& result) {
  const bool found = result.status == Status::kOk;
  const bool got = found && command.verb == kMetaGet;
  const bool counted = found && command.verb == kMetaArithmetic;
  const bool set = command.verb == kMetaSet;
  const auto put_if = [&](bool applies, auto number) {
    if (!applies) return at;
    *at++ = ' ';
    *at++ = flag;
    return put_number(at, number);
  };
  switch (flag) {
    case 'f':
      return put_if(got, result.flags);
    case 'c':
      return put_if(got || counted || set, found ? result.cas : 0);
    case 's':
      return put_if(got || set, found ? result.value.size : command.body_size);
    case 't':
      return put_if(got || counted, result.seconds_left);
    case 'l':
      return put_if(got, result.seconds_idle);
    case 'h':
      return put_if(got, result.was_fetched ? 1 : 0);
    default:
      return at;
  }
}

// The request's flags, in their order, with their answers.
char* put_flags(char* at, const Command& command, const Result& result) {
  const char* const end = command.echo.data() + command.echo.size();
  for (const char* next = command.echo.data(); next != end;) {
    const char* const word = next;
    while (next != end && *next != ' ') ++next;
    if (*word == 'O') {
      at = put_bytes(put_literal(at, " "), {word, next});
    } else if (*word == 'k') {
      at = put_key(put_literal(at, " k"), command);
      if (command.has(Command::kBase64Key)) at = put_literal(at, " b");
    } else {
      at = put_item_flag(at, *word, command, result);
    }
    while (next != end && *next == ' ') ++next;
  }
  if (command.verb == kMetaGet && result.status == Status::kOk) {
    if (result.refresh_taken) at = put_literal(at, " Z");
    if (result.invalid) at = put_literal(at, " X");
    if (result.won_refresh) at = put_literal(at, " W");
  }
  return at;
}

char* put_code(char* at, const Command& command, const Result& result) {
  switch (result.status) {
    case Status::kOk:
      if (!result.has_value) return put_literal(at, "HD");
      return put_number(put_literal(at, "VA "), result.value.size);
    case Status::kNotFound:
      return command.verb == kMetaGet ? put_literal(at, "EN") : put_literal(at, "NF");
    case Status::kExists:
      return put_literal(at, "EX");
    default:
      return put_literal(at, "NS");
  }
}

[[gnu::noinline]] void encode_debug(const Command& command, const Result& result, Output& output) {
  if (result.status != Status::kOk) return output.append("EN\r\n");
  output.commit(put_key(put_literal(output.prepare(kMetaLineRoom), "ME "), command));
  output.append(fmt::format(" exp={} la={} cas={} fetch={} cls=1 size={}\r\n", result.seconds_left,
                            result.seconds_idle, result.cas, result.was_fetched ? "yes" : "no",
                            result.footprint));
}

}  // namespace

void encode_meta(const Command& command, const Result& result, Output& output) {
  if (command.verb == kMetaNoop) return output.append("MN\r\n");
  if (command.verb == kMetaDebug) return encode_debug(command, result, output);
  const Status usual = command.verb == kMetaGet ? Status::kNotFound : Status::kOk;
  if (command.has(Command::kQuiet) && result.status == usual) return;

  char* at = output.prepare(kMetaLineRoom + Output::room_for(result.value));
  at = put_literal(put_flags(put_code(at, command, result), command, result), "\r\n");
  if (result.has_value) at = put_literal(output.put_value(at, result.value), "\r\n");
  output.commit(at);
}

}  // namespace memlease::text
