#include "protocol/meta_parser.hpp"

#include <bitset>

#include "base/encoding.hpp"
#include "protocol/text_verb.hpp"

namespace memlease::text {
namespace {

constexpr std::size_t kMaxFlags = 18;
constexpr std::size_t kMaxOpaque = 31;

Status parse_mode(std::string_view argument, Command& command) {
  const char letter = argument.empty() ? '\0' : argument[0];
  const auto choose = [&](std::string_view letters, std::initializer_list<Mode> modes,
                          Status fault) {
    const std::size_t found = letters.find(letter);
    if (found == letters.npos) return fault;
    command.mode = std::data(modes)[found];
    return Status::kOk;
  };
  if (command.verb == kMetaSet) {
    return choose("SERAP", {Mode::kSet, Mode::kAdd, Mode::kReplace, Mode::kAppend, Mode::kPrepend},
                  Status::kBadPutMode);
  }
  if (command.verb == kMetaArithmetic) {
    return choose("I+D-", {Mode::kIncrement, Mode::kIncrement, Mode::kDecrement, Mode::kDecrement},
                  Status::kBadArithmeticMode);
  }
  return Status::kOk;
}

Status parse_flag(char flag, std::string_view argument, Command& command) {
  const auto set = [&](std::uint32_t option, bool valid = true) {
    command.options |= option;
    return valid ? Status::kOk : Status::kBadFlagValue;
  };
  switch (flag) {
    case 'v':
      command.options &= ~Command::kNoValue;
      return Status::kOk;
    case 'c':
    case 'f':
    case 'h':
    case 'k':
    case 's':  // Only shape the reply.
    case 'L':
    case 'P':  // Hints for proxies.
      return Status::kOk;
    case 'l':
    case 't':
      return set(Command::kWantsAges);
    case 'O':
      return argument.size() <= kMaxOpaque ? Status::kOk : Status::kOpaqueTooLong;
    case 'b':
      return set(Command::kBase64Key);
    case 'q':
      return set(Command::kQuiet);
    case 'u':
      return set(Command::kNoBump);
    case 'x':
      return set(Command::kEmpty);
    case 'I':
      return set(Command::kInvalidate);
    case 'T':
      return set(Command::kTouch, parse_exptime(argument, command.exptime));
    case 'N':
      return set(Command::kCreate, parse_exptime(argument, command.create_exptime));
    case 'R':
      return set(Command::kRecache, parse_exptime(argument, command.recache_exptime));
    case 'C':
      return set(Command::kCompare, parse_number(argument, command.cas));
    case 'E':
      return set(Command::kOwnCas, parse_number(argument, command.new_cas));
    case 'D':
      return set(0, parse_number(argument, command.delta));
    case 'J':
      return set(0, parse_number(argument, command.initial));
    case 'F':
      return parse_number(argument, command.flags) ? Status::kOk : Status::kBadFormat;
    case 'M':
      return parse_mode(argument, command);
    default:
      return Status::kBadFlag;
  }
}

using FlagSet = std::bitset<256>;

void note_order(char flag, const FlagSet& earlier, Command& command) {
  if (flag == 'T') {
    if (earlier['t']) command.options |= Command::kReportBeforeTouch;
    if (earlier['R']) command.options |= Command::kRecacheBeforeTouch;
    if (earlier['N'] && command.verb != kMetaSet) command.create_exptime = command.exptime;
  } else if (flag == 'N' && earlier['t']) {
    command.options |= Command::kReportBeforeCreate;
  }
}

Status parse_flags(Words& words, Command& command) {
  FlagSet seen;
  for (std::size_t count = 0; !words.done(); ++count) {
    const std::string_view word = words.next();
    const auto flag = static_cast<unsigned char>(word[0]);
    if (count == kMaxFlags) return Status::kTooManyFlags;
    if (seen[flag]) return Status::kDuplicateFlag;
    seen[flag] = true;
    if (const Status status = parse_flag(word[0], word.substr(1), command); status != Status::kOk) {
      return status;
    }
    note_order(word[0], seen, command);
  }
  return Status::kOk;
}

[[gnu::noinline]] Status decode_key(Command& command, Batch& batch) {
  std::optional<std::string> key = from_base64(command.key);
  if (!key) return Status::kBadKeyEncoding;
  command.key = batch.keep(std::move(*key));
  return Status::kOk;
}

// memcached reports every bad flag of `ma` in the same words.
Status as_arithmetic_fault(Status fault) {
  const bool distinct = fault == Status::kOk || fault == Status::kBadArithmeticMode ||
                        fault == Status::kOpaqueTooLong;
  return distinct ? fault : Status::kBadArithmeticFlag;
}

}  // namespace

[[gnu::flatten]] bool parse_meta(Words& words, Command& command, Batch& batch) {
  const bool has_body = command.verb == kMetaSet;
  command.key = words.next();
  if (command.key.empty() || (has_body && !parse_body_size(words.next(), command.body_size))) {
    reject(command, Status::kBadFormat);
    return false;
  }
  command.echo = words.rest();
  command.delta = 1;

  Status fault =
      command.key.size() > kMaxKeySize ? Status::kBadFormat : parse_flags(words, command);
  if (fault == Status::kOk && command.has(Command::kBase64Key)) fault = decode_key(command, batch);
  if (command.verb == kMetaArithmetic) fault = as_arithmetic_fault(fault);
  if (fault != Status::kOk) reject(command, fault);
  return has_body;
}

}  // namespace memlease::text
