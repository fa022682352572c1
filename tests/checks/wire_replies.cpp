#include <algorithm>
#include <array>
#include <charconv>

#include "base/log.hpp"
#include "violation.hpp"
#include "wire.hpp"

namespace memlease::checks {
namespace {

using enum Outcome;

[[noreturn]] void malformed(std::string_view bytes) {
  violate("the reply is malformed at \"{}\"", log::escape(bytes.substr(0, 300)));
}

bool skip(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

template <typename T>
T take_number(std::string_view& text) {
  T number{};
  skip(text, " ");
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) malformed(text);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

bool take_line(std::string_view& input, std::string_view& line) {
  const std::size_t end = input.find('\n');
  if (end == input.npos) return false;
  if (end == 0 || input[end - 1] != '\r') malformed(input);
  line = input.substr(0, end - 1);
  input.remove_prefix(end + 1);
  return true;
}

bool take_value(std::string_view& input, std::size_t size, Reply& reply) {
  if (input.size() < size + 2) return false;
  reply.value = input.substr(0, size);
  input.remove_prefix(size);
  if (!skip(input, "\r\n")) malformed(input);
  return true;
}

void note_token(std::uint64_t token, Reply& reply) {
  require(token != 0 && token >> 63 == 0, "the token {} is out of range", token);
  reply.outcome = token == 1 ? kHotMiss : kGrant;
  reply.number = token;
}

Outcome outcome_of(std::string_view line) {
  using Known = std::pair<std::string_view, Outcome>;
  static constexpr auto kLines = std::to_array<Known>(
      {{"STORED", kOk},
       {"NOT_FOUND", kNotFound},
       {"NOT_STORED", kNotStored},
       {"DELETED", kOk},
       {"TOUCHED", kOk},
       {"EXISTS", kExists},
       {"OK", kOk},
       {"CLIENT_ERROR cannot increment or decrement non-numeric value", kNotNumeric},
       {"SERVER_ERROR object too large for cache", kTooLarge},
       {"SERVER_ERROR out of memory storing object", kNoMemory}});
  const auto* const known = std::ranges::find(kLines, line, &Known::first);
  if (known == kLines.end()) malformed(line);
  return known->second;
}

bool decode_list_key(const Request& request, std::string_view& input, Reply& reply) {
  std::string_view rest = input;
  std::string_view line;
  if (!take_line(rest, line)) return false;
  const bool leased = request.verb != Verb::kGet && skip(line, "L");
  if (skip(line, "VALUE ") && skip(line, request.key) && skip(line, " ")) {
    if (leased) note_token(take_number<std::uint64_t>(line), reply);
    reply.flags = take_number<std::uint32_t>(line);
    const auto size = take_number<std::size_t>(line);
    if (request.verb == Verb::kGet) reply.cas = take_number<std::uint64_t>(line);
    if (!line.empty()) malformed(input);
    if (!take_value(rest, size, reply)) return false;
    input = rest;
  } else if (request.verb == Verb::kGet) {
    reply.outcome = kNotFound;
  } else {
    malformed(input);
  }
  if (!request.closes) return true;
  if (!take_line(input, line)) return false;
  if (line != "END") malformed(line);
  return true;
}

bool decode_text(const Request& request, std::string_view& input, Reply& reply) {
  if (request.reads() && request.verb != Verb::kTouch)
    return decode_list_key(request, input, reply);
  std::string_view line;
  if (!take_line(input, line)) return false;
  if (request.counts() && !line.empty() && line[0] <= '9') {
    reply.number = take_number<std::uint64_t>(line);
  } else {
    reply.outcome = outcome_of(line);
  }
  return true;
}

void take_meta_flags(std::string_view line, Reply& reply) {
  while (!line.empty()) {
    if (skip(line, " c")) {
      reply.cas = take_number<std::uint64_t>(line);
    } else if (skip(line, " f")) {
      reply.flags = take_number<std::uint32_t>(line);
    } else if (skip(line, " t")) {
      reply.seconds_left = take_number<std::int64_t>(line);
    } else if (skip(line, " X")) {
      reply.invalid = true;
    } else if (skip(line, " W")) {
      reply.won = true;
    } else if (skip(line, " Z")) {
      reply.taken = true;
    } else {
      malformed(line);
    }
  }
}

bool decode_meta(const Request& request, std::string_view& input, Reply& reply) {
  std::string_view line;
  if (!take_line(input, line)) return false;
  if (skip(line, "VA ")) {
    if (!take_value(input, take_number<std::size_t>(line), reply)) return false;
    if (request.counts()) reply.number = take_number<std::uint64_t>(reply.value);
  } else if (skip(line, request.reads() ? "EN" : "NF")) {
    reply.outcome = kNotFound;
  } else if (skip(line, "NS")) {
    reply.outcome = kNotStored;
  } else if (skip(line, "EX")) {
    reply.outcome = kExists;
  } else if (!skip(line, "HD")) {
    reply.outcome = outcome_of(line);
    return true;
  }
  take_meta_flags(line, reply);
  return true;
}

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

// A refused add or replace is told by the reason for it.
Outcome outcome_of(std::uint64_t status, const Request& request) {
  switch (status) {
    case 0x01:
      return request.verb == Verb::kReplace && request.cas == 0 ? kNotStored : kNotFound;
    case 0x02:
      return request.verb == Verb::kAdd ? kNotStored : kExists;
    case 0x03:
      return kTooLarge;
    case 0x05:
      return kNotStored;
    case 0x06:
      return kNotNumeric;
    case 0x82:
      return kNoMemory;
    default:
      violate("the reply has the status {:#x}", status);
  }
}

bool decode_binary(const Request& request, std::string_view& input, Reply& reply) {
  constexpr std::size_t kHeader = 24;
  if (input.size() < kHeader) return false;
  const std::size_t key_size = big_endian(input.substr(2, 2));
  const std::size_t extras_size = big_endian(input.substr(4, 1));
  const std::size_t body_size = big_endian(input.substr(8, 4));
  if (input[0] != '\x81' || key_size + extras_size > body_size) malformed(input);
  if (input.size() < kHeader + body_size) return false;
  const std::uint64_t status = big_endian(input.substr(6, 2));
  const std::uint64_t cas = big_endian(input.substr(16, 8));
  const std::string_view body = input.substr(kHeader, body_size);
  if (key_size != 0 && body.substr(extras_size, key_size) != request.key) malformed(input);
  input.remove_prefix(kHeader + body_size);

  const bool leases = request.verb == Verb::kLeaseGet || request.verb == Verb::kLeaseWait;
  if (status == 0) {
    reply.cas = cas;
  } else if (status == 0x01 && leases) {
    note_token(cas, reply);
  } else {
    reply.outcome = outcome_of(status, request);
    return true;
  }
  reply.flags = static_cast<std::uint32_t>(big_endian(body.substr(0, extras_size)));
  reply.value = body.substr(extras_size + key_size);
  if (request.counts()) reply.number = big_endian(reply.value);
  return true;
}

bool decode_reply(const Request& request, std::string_view& input, Reply& reply) {
  return request.dialect == Dialect::kText ? decode_text(request, input, reply)
         : request.meta()                  ? decode_meta(request, input, reply)
                                           : decode_binary(request, input, reply);
}

bool decode_quiet(const Request& request, std::string_view& input, Reply& reply) {
  static const std::string binary_no_op = "\x81\x0a" + std::string(22, '\0');
  const std::string_view no_op =
      request.dialect == Dialect::kBinary ? std::string_view(binary_no_op) : "MN\r\n";
  const Outcome silenced = request.reads() ? kNotFound : kOk;
  if (input.size() < no_op.size()) return false;
  if (skip(input, no_op)) {
    reply = {.outcome = silenced, .any_outcome = request.dialect == Dialect::kText};
    return true;
  }
  if (!decode_reply(request, input, reply) || input.size() < no_op.size()) return false;
  require(reply.outcome != silenced && request.dialect != Dialect::kText, "it should be silent");
  if (!skip(input, no_op)) malformed(input);
  return true;
}

}  // namespace

std::optional<Reply> decode(const Request& request, std::string_view& input) {
  std::string_view rest = input;
  std::optional<Reply> reply(std::in_place);
  const bool whole = (request.quiet ? decode_quiet : decode_reply)(request, rest, *reply);
  if (whole) {
    input = rest;
  } else {
    reply.reset();
  }
  return reply;
}

std::string_view describe(Outcome outcome) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"success", "not found", "exists", "not stored", "hot miss",
                                       "grant", "not numeric", "too large", "no memory"});
  return kNames.at(static_cast<std::size_t>(outcome));
}

}  // namespace memlease::checks
