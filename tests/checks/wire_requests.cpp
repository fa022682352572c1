#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>

#include "base/log.hpp"
#include "wire.hpp"

namespace memlease::checks {
namespace {

template <typename T, std::size_t kSize>
T by_verb(const Request& request, const std::array<T, kSize>& choices) {
  return choices.at(static_cast<std::size_t>(request.verb));
}

void add_number(std::string& out, std::string_view before, std::integral auto number) {
  std::array<char, 24> digits;
  out += before;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void end_line(const Request& request, std::string& out) {
  if (request.quiet) out += request.meta() ? " q" : " noreply";
  out += "\r\n";
  if (request.puts()) out.append(request.value).append("\r\n");
  if (request.quiet) out += "mn\r\n";
}

void encode_list_key(const Request& request, std::string& out) {
  if (request.opens && request.verb == Verb::kLeaseWait) {
    add_number(out, "lease-wait ", request.amount);
  } else if (request.opens && request.exptime) {
    add_number(out, "gats ", *request.exptime);
  } else if (request.opens) {
    out += request.verb == Verb::kGet ? "gets" : "lease-get";
  }
  out += ' ';
  out += request.key;
  if (request.closes) end_line(request, out);
}

void encode_text(const Request& request, std::string& out) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"", "touch ", "", "", "set ", "add ", "replace ", "append ", "prepend ", "lease-set ",
       "delete ", "incr ", "decr ", "flush_all", "delete_prefix "});
  if (request.reads() && request.verb != Verb::kTouch) return encode_list_key(request, out);
  out += request.cas != 0 ? "cas " : by_verb(request, kNames);
  out += request.key;
  if (request.verb == Verb::kFill) add_number(out, " ", request.token);
  if (request.puts()) {
    add_number(out, " ", request.flags);
    add_number(out, " ", request.exptime.value_or(0));
    add_number(out, " ", request.value.size());
  } else if (request.counts()) {
    add_number(out, " ", request.amount);
  } else if (request.exptime) {
    add_number(out, " ", *request.exptime);
  }
  if (request.cas != 0) add_number(out, " ", request.cas);
  end_line(request, out);
}

void encode_meta(const Request& request, std::string& out) {
  constexpr auto kFlags =
      std::to_array<std::string_view>({" v f c t", " f c t", "", "", " c", " ME c", " MR c",
                                       " MA c", " MP c", "", "", " v c t", " MD v c t"});
  out += request.reads() ? "mg " : request.puts() ? "ms " : request.counts() ? "ma " : "md ";
  out += request.key;
  if (request.puts()) add_number(out, " ", request.value.size());
  if (request.flags != 0) add_number(out, " F", request.flags);
  if (request.exptime) add_number(out, " T", *request.exptime);
  if (request.create) add_number(out, " N", *request.create);
  if (request.recache) add_number(out, " R", *request.recache);
  if (request.cas != 0) add_number(out, " C", request.cas);
  if (request.own_cas != 0) add_number(out, " E", request.own_cas);
  if (request.counts()) {
    add_number(out, " D", request.amount);
    add_number(out, " J", request.initial);
  }
  if (request.invalidate) out += " I";
  if (request.empty) out += " x";
  out += by_verb(request, kFlags);
  end_line(request, out);
}

template <std::size_t kBytes>
char* put_big_endian(char* at, std::integral auto number) {
  for (std::size_t shift = kBytes * 8; shift != 0; shift -= 8) {
    *at++ = static_cast<char>(static_cast<std::uint64_t>(number) >> (shift - 8));
  }
  return at;
}

char* put_extras(char* at, const Request& request) {
  if (request.counts()) {
    at = put_big_endian<8>(put_big_endian<8>(at, request.amount), request.initial);
    return put_big_endian<4>(at, request.create.value_or(0xffffffff));
  }
  if (request.joins()) return at;
  if (request.verb == Verb::kLeaseWait) return put_big_endian<4>(at, request.amount);
  if (request.puts()) at = put_big_endian<4>(at, request.flags);
  return request.puts() || request.exptime ? put_big_endian<4>(at, request.exptime.value_or(0))
                                           : at;
}

void encode_binary(const Request& request, std::string& out) {
  constexpr auto kOpcodes = std::to_array<int>(
      {0x00, 0x1c, 0x70, 0x71, 0x01, 0x02, 0x03, 0x0e, 0x0f, 0x73, 0x04, 0x05, 0x06, 0x08});
  constexpr auto kQuietOpcodes =
      std::to_array<int>({0x09, -1, -1, -1, 0x11, 0x12, 0x13, 0x19, 0x1a, 0x74, 0x14});
  int opcode = by_verb(request, kOpcodes);
  if (request.verb == Verb::kGet && request.exptime) opcode = 0x1d;
  if (request.verb == Verb::kLeaseWait && !request.closes) opcode = 0x72;
  if (request.quiet) opcode = opcode == 0x1d ? 0x1e : by_verb(request, kQuietOpcodes);

  constexpr std::size_t kHeader = 24;
  std::array<char, kHeader + 20> packet{'\x80', static_cast<char>(opcode)};
  const auto extras =
      static_cast<std::size_t>(put_extras(&packet[kHeader], request) - &packet[kHeader]);
  put_big_endian<1>(put_big_endian<2>(&packet[2], request.key.size()), extras);
  put_big_endian<4>(&packet[8], extras + request.key.size() + request.value.size());
  put_big_endian<8>(&packet[16], request.verb == Verb::kFill ? request.token : request.cas);
  out.append(packet.data(), kHeader + extras).append(request.key).append(request.value);
  if (request.quiet) out.append("\x80\x0a").append(kHeader - 2, '\0');
}

}  // namespace

void encode(const Request& request, std::string& out) {
  switch (request.dialect) {
    case Dialect::kText:
      return encode_text(request, out);
    case Dialect::kMeta:
      return encode_meta(request, out);
    case Dialect::kBinary:
      return encode_binary(request, out);
  }
}

std::string describe(const Request& request) {
  constexpr std::size_t kShown = 330;
  std::string bytes;
  encode(request, bytes);
  return log::escape(bytes.substr(0, std::min(bytes.find('\r', request.key.size()), kShown)));
}

}  // namespace memlease::checks
