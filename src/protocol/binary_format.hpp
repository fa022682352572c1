#pragma once

#include <array>
#include <boost/endian/arithmetic.hpp>
#include <cstdint>

#include "command/command.hpp"

namespace memlease::binary {

inline constexpr std::uint8_t kRequestMagic = 0x80;
inline constexpr std::uint8_t kReplyMagic = 0x81;

using Big16 = boost::endian::big_uint16_t;
using Big32 = boost::endian::big_uint32_t;
using Big64 = boost::endian::big_uint64_t;

struct Header {
  std::uint8_t magic;
  std::uint8_t opcode;
  Big16 key_size;
  std::uint8_t extras_size;
  std::uint8_t data_type;
  Big16 status;
  Big32 body_size;  // Of the extras, the key and the value.
  Big32 opaque;
  Big64 cas;
};
static_assert(sizeof(Header) == 24);

// What a request with one opcode holds, and what it means. Command::verb is the opcode.
struct Opcode {
  enum Shape : std::uint8_t {
    kKnown = 1,
    kKey = 2,
    kOptionalKey = 4,
    kValue = 8,
    kOptionalExtras = 16,
    kEchoesKey = 32,
  };

  bool has(Shape part) const { return (shape & part) != 0; }

  Op op = Op::kNoop;
  Mode mode = Mode::kSet;
  std::uint8_t extras_size = 0;
  std::uint8_t shape = 0;
  std::uint32_t options = 0;
};

inline constexpr std::array<Opcode, 256> kOpcodes = [] {
  std::array<Opcode, 256> table{};
  constexpr std::size_t kNone = 256;
  const auto add = [&](std::size_t code, std::size_t quiet_code, Op op, Mode mode,
                       std::uint8_t extras, unsigned shape, std::uint32_t options = 0) {
    table[code] = {op, mode, extras, static_cast<std::uint8_t>(shape | Opcode::kKnown), options};
    if (quiet_code == kNone) return;
    table[quiet_code] = table[code];
    table[quiet_code].options |= Command::kQuiet;
  };
  constexpr unsigned kKey = Opcode::kKey;
  constexpr unsigned kEchoed = kKey | Opcode::kEchoesKey;
  constexpr unsigned kKeyValue = kKey | Opcode::kValue;

  add(0x00, 0x09, Op::kGet, Mode::kSet, 0, kKey);
  add(0x0c, 0x0d, Op::kGet, Mode::kSet, 0, kEchoed);
  add(0x1c, kNone, Op::kGet, Mode::kSet, 4, kKey, Command::kTouch | Command::kNoValue);
  add(0x1d, 0x1e, Op::kGet, Mode::kSet, 4, kKey, Command::kTouch);
  add(0x23, 0x24, Op::kGet, Mode::kSet, 4, kEchoed, Command::kTouch);
  add(0x01, 0x11, Op::kPut, Mode::kSet, 8, kKeyValue);
  add(0x02, 0x12, Op::kPut, Mode::kAdd, 8, kKeyValue);
  add(0x03, 0x13, Op::kPut, Mode::kReplace, 8, kKeyValue);
  add(0x0e, 0x19, Op::kPut, Mode::kAppend, 0, kKeyValue);
  add(0x0f, 0x1a, Op::kPut, Mode::kPrepend, 0, kKeyValue);
  add(0x04, 0x14, Op::kDelete, Mode::kSet, 4, kKey | Opcode::kOptionalExtras);
  add(0x05, 0x15, Op::kArithmetic, Mode::kIncrement, 20, kKey);
  add(0x06, 0x16, Op::kArithmetic, Mode::kDecrement, 20, kKey);
  add(0x07, 0x17, Op::kNoop, Mode::kSet, 0, 0, Command::kCloses);
  add(0x08, 0x18, Op::kFlush, Mode::kSet, 4, Opcode::kOptionalExtras);
  add(0x0a, kNone, Op::kNoop, Mode::kSet, 0, 0);
  add(0x0b, kNone, Op::kVersion, Mode::kSet, 0, 0);
  add(0x10, kNone, Op::kStats, Mode::kSet, 0, Opcode::kOptionalKey);
  add(0x20, kNone, Op::kSaslList, Mode::kSet, 0, 0);
  add(0x21, kNone, Op::kSaslStart, Mode::kSet, 0, kKeyValue);
  add(0x22, kNone, Op::kSaslStep, Mode::kSet, 0, kKeyValue);
  // Ours. memcached's end at 0x3c.
  add(0x70, kNone, Op::kLeaseGet, Mode::kSet, 0, kEchoed);
  add(0x71, kNone, Op::kLeaseWait, Mode::kSet, 4, kEchoed, Command::kInList | Command::kEndsList);
  add(0x72, kNone, Op::kLeaseWait, Mode::kSet, 4, kEchoed, Command::kInList);
  add(0x73, 0x74, Op::kPut, Mode::kFill, 8, kKeyValue);
  return table;
}();

}  // namespace memlease::binary
