#include "protocol/binary_parser.hpp"

#include "base/bytes.hpp"
#include "protocol/binary_format.hpp"

namespace memlease::binary {
namespace {

constexpr std::size_t kMaxBody = std::size_t{1} << 30;
constexpr std::uint32_t kDoNotCreate = 0xffffffff;

Status check_shape(const Header& header, const Opcode& opcode) {
  if (header.magic != kRequestMagic) return Status::kNotThisProtocol;
  const std::size_t named = header.key_size + header.extras_size;
  if (named > header.body_size) return Status::kUnknownCommand;
  if (header.body_size > kMaxBody || header.key_size > kMaxKeySize) return Status::kBadFormat;
  if (!opcode.has(Opcode::kKnown)) return Status::kOk;

  const bool extras_fit = header.extras_size == opcode.extras_size ||
                          (header.extras_size == 0 && opcode.has(Opcode::kOptionalExtras));
  const bool key_fits =
      opcode.has(Opcode::kOptionalKey) || opcode.has(Opcode::kKey) == (header.key_size != 0);
  const bool value_fits = opcode.has(Opcode::kValue) || named == header.body_size;
  return extras_fit && key_fits && value_fits ? Status::kOk : Status::kBadFormat;
}

void read_extras(const char* extras, Command& command) {
  if (command.op == Op::kPut) {
    command.flags = load<Big32>(extras);
    command.exptime = normal_exptime(load<Big32>(extras + 4));
  } else if (command.op == Op::kArithmetic) {
    command.delta = load<Big64>(extras);
    command.initial = load<Big64>(extras + 8);
    const std::uint32_t exptime = load<Big32>(extras + 16);
    command.create_exptime = normal_exptime(exptime);
    if (exptime != kDoNotCreate) command.options |= Command::kCreate;
  } else if (command.op == Op::kLeaseWait) {
    command.wait_ms = load<Big32>(extras);
  } else if (const std::int64_t time = normal_exptime(load<Big32>(extras));
             command.op == Op::kGet) {
    command.exptime = time;
  } else if (time > 0) {
    (command.op == Op::kDelete ? command.hold_off : command.flush_delay) = load<Big32>(extras);
  }
}

void read_cas(std::uint64_t cas, Command& command) {
  if (cas == 0 || command.op == Op::kGet) return;
  if (command.mode == Mode::kFill) {
    command.token = cas;
    return;
  }
  command.cas = cas;
  command.options |= Command::kCompare;
  if (command.mode == Mode::kAdd) command.mode = Mode::kSet;
}

// Returns the size of the request at the front, or 0 if more of it is needed.
std::size_t parse_request(std::string_view input, const ParseLimits& limits, Batch& batch) {
  if (input.size() < sizeof(Header)) return 0;
  const auto header = load<Header>(input.data());
  const Opcode& opcode = kOpcodes[header.opcode];
  const Status fault = check_shape(header, opcode);
  const std::size_t value_start = sizeof(Header) + header.extras_size + header.key_size;
  const std::size_t size = sizeof(Header) + header.body_size;
  if (fault == Status::kOk && input.size() < size &&
      (input.size() < value_start || size - value_start <= limits.max_buffered_value)) {
    return 0;
  }

  Command& command = batch.add();
  command.verb = header.opcode;
  command.echo = input.substr(offsetof(Header, opaque), sizeof header.opaque);
  if (fault != Status::kOk) [[unlikely]] {
    command.fault = fault;
    command.options = Command::kCloses;
    return sizeof(Header);
  }
  command.op = opcode.op;
  command.mode = opcode.mode;
  command.options = opcode.options;
  command.key = input.substr(value_start - header.key_size, header.key_size);
  command.body_size = static_cast<std::uint32_t>(size - value_start);
  if (!opcode.has(Opcode::kKnown)) [[unlikely]] {
    command.fault = Status::kUnknownCommand;
  } else if (header.extras_size != 0) {
    read_extras(input.data() + sizeof(Header), command);
  }
  read_cas(header.cas, command);
  if (input.size() < size) {
    command.options |= Command::kBodyFollows;
    return value_start;
  }
  command.value =
      command.op == Op::kStats ? command.key : input.substr(value_start, command.body_size);
  return size;
}

}  // namespace

bool recognizes(char first_byte) { return static_cast<std::uint8_t>(first_byte) == kRequestMagic; }

[[gnu::flatten]] std::size_t parse(std::string_view input, const ParseLimits& limits,
                                   Batch& batch) {
  std::size_t used = 0;
  // Where the requests of an unfinished lease-wait begin, in the batch and in the input.
  std::size_t group = 0;
  std::size_t group_start = 0;
  while (group < Batch::kSize) {
    const std::size_t size = parse_request(input.substr(used), limits, batch);
    if (size == 0) break;
    Command& command = batch.commands().back();
    command.end = static_cast<std::uint32_t>(used += size);
    if (command.op != Op::kLeaseWait && batch.size() > group + 1) {
      batch.commands()[batch.size() - 2].options |= Command::kEndsList;
    }
    if (command.has_more_keys()) {
      const bool fits = limits.trusted && batch.size() - group < limits.max_wait_keys &&
                        used - group_start < limits.max_wait_bytes;
      if (fits) continue;
      command.options |= Command::kEndsList;
      for (Command& member : batch.commands().subspan(group)) member.op = Op::kLeaseGet;
    }
    group = batch.size();
    group_start = used;
    if (command.has(Command::kBodyFollows | Command::kCloses)) break;
  }
  batch.truncate(group);
  return group_start;
}

}  // namespace memlease::binary
