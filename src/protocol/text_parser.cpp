#include "protocol/text_parser.hpp"

#include <algorithm>
#include <array>

#include "protocol/meta_parser.hpp"
#include "protocol/text_verb.hpp"

namespace memlease::text {
namespace {

enum class Syntax : std::uint8_t {
  kList,
  kStore,
  kDelete,
  kArithmetic,
  kTouch,
  kMeta,
  kFlush,
  kStats,
  kBare,
  kAdmin
};

struct Grammar {
  std::string_view name;
  Syntax syntax;
  Op op;
  Verb verb;
  Mode mode = Mode::kSet;
  std::uint32_t options = 0;
};

// Searched in order, so the common ones come first.
constexpr std::array kGrammar{
    Grammar{"get", Syntax::kList, Op::kGet, kGet},
    Grammar{"set", Syntax::kStore, Op::kPut, kStore},
    Grammar{"mg", Syntax::kMeta, Op::kGet, kMetaGet, Mode::kSet,
            Command::kMeta | Command::kNoValue},
    Grammar{"ms", Syntax::kMeta, Op::kPut, kMetaSet, Mode::kSet, Command::kMeta},
    Grammar{"lease-get", Syntax::kList, Op::kLeaseGet, kGet},
    Grammar{"gets", Syntax::kList, Op::kGet, kGets},
    Grammar{"delete", Syntax::kDelete, Op::kDelete, kDelete},
    Grammar{"lease-wait", Syntax::kList, Op::kLeaseWait, kGet},
    Grammar{"lease-set", Syntax::kStore, Op::kPut, kStore, Mode::kFill},
    Grammar{"add", Syntax::kStore, Op::kPut, kStore, Mode::kAdd},
    Grammar{"incr", Syntax::kArithmetic, Op::kArithmetic, kArithmetic, Mode::kIncrement},
    Grammar{"decr", Syntax::kArithmetic, Op::kArithmetic, kArithmetic, Mode::kDecrement},
    Grammar{"cas", Syntax::kStore, Op::kPut, kStore, Mode::kSet, Command::kCompare},
    Grammar{"touch", Syntax::kTouch, Op::kGet, kTouch, Mode::kSet,
            Command::kTouch | Command::kNoValue},
    Grammar{"gat", Syntax::kList, Op::kGet, kGet, Mode::kSet, Command::kTouch},
    Grammar{"gats", Syntax::kList, Op::kGet, kGets, Mode::kSet, Command::kTouch},
    Grammar{"replace", Syntax::kStore, Op::kPut, kStore, Mode::kReplace},
    Grammar{"append", Syntax::kStore, Op::kPut, kStore, Mode::kAppend},
    Grammar{"prepend", Syntax::kStore, Op::kPut, kStore, Mode::kPrepend},
    Grammar{"md", Syntax::kMeta, Op::kDelete, kMetaDelete, Mode::kSet, Command::kMeta},
    Grammar{"ma", Syntax::kMeta, Op::kArithmetic, kMetaArithmetic, Mode::kIncrement,
            Command::kMeta | Command::kNoValue},
    Grammar{"me", Syntax::kMeta, Op::kInspect, kMetaDebug, Mode::kSet,
            Command::kMeta | Command::kWantsAges | Command::kNoValue},
    Grammar{"mn", Syntax::kBare, Op::kNoop, kMetaNoop},
    Grammar{"flush_all", Syntax::kFlush, Op::kFlush, kOk},
    Grammar{"stats", Syntax::kStats, Op::kStats, kStats},
    Grammar{"version", Syntax::kBare, Op::kVersion, kVersion},
    Grammar{"quit", Syntax::kBare, Op::kNoop, kSilent, Mode::kSet, Command::kCloses},
};
constexpr Grammar kAdminGrammar{"", Syntax::kAdmin, Op::kAdmin, kOk};

// Unrolled, so that each comparison is with a constant.
template <std::size_t kFrom = 0>
[[gnu::always_inline]] inline const Grammar& grammar_of(std::string_view name) {
  if constexpr (kFrom == kGrammar.size()) {
    return kAdminGrammar;
  } else {
    constexpr std::string_view kName = kGrammar[kFrom].name;
    const bool same =
        name.size() == kName.size() && std::memcmp(name.data(), kName.data(), kName.size()) == 0;
    return same ? kGrammar[kFrom] : grammar_of<kFrom + 1>(name);
  }
}

// Uses up the words, and notes a last one that is "noreply". Returns how many others there were.
std::size_t parse_noreply(Words& words, Command& command) {
  std::size_t others = 0;
  while (!words.done()) {
    if (words.next() == "noreply" && words.done()) {
      command.options |= Command::kQuiet;
    } else {
      ++others;
    }
  }
  return others;
}

template <typename Number>
std::uint32_t saturated(Number number) {
  return static_cast<std::uint32_t>(std::clamp<Number>(number, 0, UINT32_MAX));
}

bool valid_key(std::string_view key) { return !key.empty() && key.size() <= kMaxKeySize; }

// Returns whether a value follows. It does even after most errors, so the stream stays in step.
bool parse_store(Words& words, Command& command) {
  command.key = words.next();
  bool valid = valid_key(command.key);
  if (command.mode == Mode::kFill) valid &= parse_number(words.next(), command.token);
  valid &= parse_number(words.next(), command.flags);
  valid &= parse_exptime(words.next(), command.exptime);
  if (!parse_body_size(words.next(), command.body_size)) {
    reject(command, Status::kBadFormat);
    return false;
  }
  if (command.has(Command::kCompare)) valid &= parse_number(words.peek(), command.cas);
  parse_noreply(words, command);
  if (!valid) reject(command, Status::kBadFormat);
  return true;
}

void parse_delete(Words& words, Command& command) {
  command.key = words.next();
  const std::string_view hold_off = words.peek();
  const std::size_t arguments = parse_noreply(words, command);
  std::int64_t seconds = 0;
  if (!valid_key(command.key)) {
    reject(command, Status::kBadFormat);
  } else if (arguments > 1 ||
             (arguments == 1 && (!parse_number(hold_off, seconds) || seconds < 0))) {
    reject(command, Status::kBadDelete);
  }
  command.hold_off = saturated(seconds);
}

// A key, a number, and perhaps "noreply".
template <typename Parse>
void parse_key_and_number(Words& words, Command& command, Status fault, Parse parse) {
  command.key = words.next();
  const std::string_view number = words.peek();
  parse_noreply(words, command);
  if (!valid_key(command.key) || number.empty()) {
    reject(command, Status::kBadFormat);
  } else if (!parse(number)) {
    reject(command, fault);
  }
}

void parse_flush(Words& words, Command& command) {
  const std::string_view delay = words.peek();
  std::int64_t seconds = 0;
  if (parse_noreply(words, command) > 0 && !parse_exptime(delay, seconds)) {
    reject(command, Status::kBadExptime);
  }
  command.flush_delay = saturated(seconds);
}

void hang_up(Command& command) {
  reject(command, Status::kNotThisProtocol);
  command.options |= Command::kCloses;
}

[[gnu::noinline]] void parse_admin(std::string_view line, Command& command) {
  const std::vector<std::string_view> words = Words(line).all();
  command.value = line;
  if (words.size() > 1 && words.back().starts_with("HTTP/")) {
    hang_up(command);  // A web page must not be able to make a browser send us commands.
  } else if (words.empty()) {
    reject(command, Status::kBadFormat);
  }
}

// Returns whether a value follows.
bool parse_arguments(Syntax syntax, std::string_view line, Words& words, Command& command,
                     Batch& batch) {
  switch (syntax) {
    case Syntax::kStore:
      return parse_store(words, command);
    case Syntax::kMeta:
      return parse_meta(words, command, batch);
    case Syntax::kDelete:
      parse_delete(words, command);
      break;
    case Syntax::kArithmetic:
      parse_key_and_number(words, command, Status::kBadDelta, [&](std::string_view word) {
        return parse_number(word, command.delta);
      });
      break;
    case Syntax::kTouch:
      parse_key_and_number(words, command, Status::kBadExptime, [&](std::string_view word) {
        return parse_exptime(word, command.exptime);
      });
      break;
    case Syntax::kFlush:
      parse_flush(words, command);
      break;
    case Syntax::kStats:
      command.value = words.rest();
      break;
    case Syntax::kAdmin:
      parse_admin(line, command);
      break;
    case Syntax::kBare:
    case Syntax::kList:
      break;
  }
  return false;
}

// Returns the end of the value that starts at `body`, or null if it should be awaited.
const char* take_body(const char* body, const char* limit, const ParseLimits& limits,
                      Command& command) {
  const std::size_t size = command.body_size;
  if (static_cast<std::size_t>(limit - body) < size + Parser::kBodyEnd.size()) {
    if (command.op == Op::kPut && size <= limits.max_buffered_value) return nullptr;
    command.options |= Command::kBodyFollows;
    return body;
  }
  command.value = {body, size};
  if ((body[size] != '\r' || body[size + 1] != '\n') && command.op == Op::kPut) {
    command.fault = Status::kBadData;
  }
  return body + size + Parser::kBodyEnd.size();
}

// The key of a plain `get` of one key, or nothing for any other line.
std::string_view lone_key(std::string_view line, const char* readable) {
  constexpr std::string_view kStart = "get ";
  if (line.size() <= kStart.size() || std::memcmp(line.data(), kStart.data(), kStart.size()) != 0) {
    return {};
  }
  const std::string_view key = line.substr(kStart.size());
  const char* const end = key.data() + key.size();
  return valid_key(key) && find_byte(key.data(), end, readable, ' ') == end ? key : "";
}

}  // namespace

[[gnu::flatten]] std::size_t Parser::parse(std::string_view input, const ParseLimits& limits,
                                           Batch& batch) {
  const char* const limit = input.data() + input.size();
  const char* at = input.data();
  while (at != limit && batch.size() < Batch::kSize) {
    // Of a long multiget, look only as far as a batch can reach.
    const std::size_t reach = std::min(static_cast<std::size_t>(limit - at), Batch::kMaxWaitBytes);
    const char* const newline = find_byte(at, at + reach, limit, '\n');
    const bool ended = newline != limit && *newline == '\n';
    const char* const text_end =
        ended && newline != at && newline[-1] == '\r' ? newline - 1 : newline;
    const Line line{input.data(), limit, {at, text_end}, ended ? newline + 1 : nullptr};

    const char* next = nullptr;
    if (state_ == State::kBetweenRequests) [[likely]] {
      next = parse_request(line, limits, batch);
    } else if (state_ == State::kInList) {
      Words words(line.text, limit);
      next = parse_keys(line, words, limits, batch);
    } else {
      next = ended ? line.next : newline;
      if (ended) state_ = State::kBetweenRequests;
    }
    if (next == nullptr || next == at) break;
    at = next;
    if (batch.size() != 0 && batch.commands().back().has(Command::kBodyFollows | Command::kCloses))
      break;
  }
  return static_cast<std::size_t>(at - input.data());
}

inline const char* Parser::parse_request(const Line& line, const ParseLimits& limits,
                                         Batch& batch) {
  if (line.next == nullptr && line.text.size() <= kMaxLine) return nullptr;
  // The commonest request needs none of a multiget's state.
  if (const std::string_view key = lone_key(line.text, line.limit); !key.empty()) {
    Command& command = batch.add();
    command.op = Op::kGet;
    command.verb = kGet;
    command.options = Command::kInList | Command::kEndsList;
    command.key = key;
    command.end = line.offset(line.next);
    return line.next;
  }
  Words words(line.text, line.limit);
  const bool indented_far =
      static_cast<std::size_t>(words.rest().data() - line.text.data()) > kMaxLine / 2;
  const Grammar& grammar = grammar_of(words.next());
  const bool is_list = grammar.syntax == Syntax::kList;

  if (line.text.size() >= kMaxLine && (!is_list || !limits.trusted || indented_far)) [[unlikely]] {
    hang_up(batch.add());
    return line.text.data() + line.text.size();
  }
  if (is_list) {
    list_op_ = grammar.op;
    list_verb_ = grammar.verb;
    list_options_ = grammar.options | Command::kInList;
    return begin_list(line, words, limits, batch);
  }

  Command& command = batch.add();
  command.op = grammar.op;
  command.verb = grammar.verb;
  command.mode = grammar.mode;
  command.options = grammar.options;
  const char* next = line.next;
  if (parse_arguments(grammar.syntax, line.text, words, command, batch)) {
    next = take_body(next, line.limit, limits, command);
    if (next == nullptr) {
      batch.truncate(batch.size() - 1);
      return nullptr;
    }
  }
  command.end = line.offset(next);
  return next;
}

inline const char* Parser::begin_list(const Line& line, Words& words, const ParseLimits& limits,
                                      Batch& batch) {
  Status fault = Status::kOk;
  if ((list_options_ & Command::kTouch) != 0 && !parse_exptime(words.next(), list_exptime_)) {
    fault = Status::kBadExptime;
  }
  if (list_op_ == Op::kLeaseWait) {
    const bool fits = line.text.size() < limits.max_wait_bytes;
    if (line.next == nullptr && fits) return nullptr;
    std::uint64_t milliseconds = 0;
    if (!parse_number(words.next(), milliseconds)) fault = Status::kBadFormat;
    list_wait_ms_ = saturated(milliseconds);
    if (!fits) list_op_ = Op::kLeaseGet;
  }
  if (words.done()) fault = Status::kBadFormat;
  return fault == Status::kOk ? parse_keys(line, words, limits, batch)
                              : fail_line(line, fault, batch);
}

[[gnu::noinline]] const char* Parser::fail_line(const Line& line, Status fault, Batch& batch) {
  const char* next = line.next != nullptr ? line.next : line.text.data() + line.text.size();
  state_ = line.next != nullptr ? State::kBetweenRequests : State::kSkippingLine;
  Command& command = batch.add();
  reject(command, fault);
  command.options = line.next != nullptr ? 0U : Command::kInList;
  command.end = line.offset(next);
  return next;
}

const char* Parser::parse_keys(const Line& line, Words& words, const ParseLimits& limits,
                               Batch& batch) {
  const std::size_t first = batch.size();
  const std::size_t most =
      list_op_ == Op::kLeaseWait ? first + limits.max_wait_keys : 2 * Batch::kSize;
  const char* const text_end = line.text.data() + line.text.size();
  state_ = State::kInList;

  while (!words.done() && batch.size() < most) {
    const std::string_view key = words.next();
    // The rest of this key, or the line end after its CR, may be yet to come.
    const bool cut_short = line.next == nullptr && key.data() + key.size() == text_end;
    if (key.size() > kMaxKeySize + (cut_short ? 1 : 0)) [[unlikely]] {
      batch.truncate(first);
      return fail_line(line, Status::kBadFormat, batch);
    }
    if (cut_short) return key.data();
    Command& command = add_list_command(batch);
    command.key = key;
    command.end = line.offset(words.rest().data());
  }
  if (!words.done() || line.next == nullptr) {
    if (list_op_ == Op::kLeaseWait) {  // Too many keys to wait for.
      list_op_ = Op::kLeaseGet;
      for (Command& command : batch.commands().subspan(first)) command.op = list_op_;
    }
    return words.rest().data();
  }

  if (batch.size() == first) add_list_command(batch).op = Op::kNoop;
  Command& last = batch.commands().back();
  last.options |= Command::kEndsList;
  last.end = line.offset(line.next);
  state_ = State::kBetweenRequests;
  return line.next;
}

Command& Parser::add_list_command(Batch& batch) const {
  Command& command = batch.add();
  command.op = list_op_;
  command.verb = list_verb_;
  command.options = list_options_;
  command.exptime = list_exptime_;
  command.wait_ms = list_wait_ms_;
  return command;
}

void Parser::rewind_to_after(const Command& command) {
  if (!command.has_more_keys()) {
    state_ = State::kBetweenRequests;
    return;
  }
  state_ = command.fault == Status::kOk ? State::kInList : State::kSkippingLine;
  list_op_ = command.op;
  list_verb_ = command.verb;
  list_options_ = command.options;
  list_exptime_ = command.exptime;
  list_wait_ms_ = command.wait_ms;
}

}  // namespace memlease::text
