#include "protocol/binary_encoder.hpp"

#include <optional>

#include "protocol/binary_format.hpp"

namespace memlease::binary {
namespace {

struct Failure {
  std::uint16_t code;
  std::string_view text;
};

constexpr Failure kNotFound{0x01, "Not found"};
constexpr Failure kExists{0x02, "Data exists for key."};
constexpr std::uint16_t kAuthContinue = 0x21;

Failure failure_of(const Command& command, Status status) {
  switch (status) {
    case Status::kNotFound:
      return kNotFound;
    case Status::kExists:
      return kExists;
    case Status::kNotStored:
      if (command.mode == Mode::kAdd) return kExists;
      if (command.mode == Mode::kReplace) return kNotFound;
      return {0x05, "Not stored."};
    case Status::kTooLarge:
      return {0x03, "Too large."};
    case Status::kNotNumeric:
      return {0x06, "Non-numeric server-side value for incr or decr"};
    case Status::kFlushForbidden:
    case Status::kUnauthenticated:
    case Status::kAuthFailed:
    case Status::kAuthTooLong:
      return {0x20, "Auth failure."};
    case Status::kUnknownCommand:
      return {0x81, "Unknown command"};
    case Status::kHoldOffNotKept:
      return {0x82, "Hold-off not kept"};
    case Status::kNoMemory:
    case Status::kNoMemoryForStats:
      return {0x82, "Out of memory"};
    default:
      return {0x04, "Invalid arguments"};
  }
}

struct Packet {
  std::uint16_t status = 0;
  std::uint64_t cas = 0;
  std::optional<std::uint32_t> flags;
  std::string_view key;
};

[[gnu::always_inline]] inline void put_packet(const Command& command, const Packet& packet,
                                              const Value& value, Output& output) {
  const std::size_t extras_size = packet.flags ? sizeof(Big32) : 0;
  char* at =
      output.prepare(sizeof(Header) + extras_size + packet.key.size() + Output::room_for(value));
  auto& header = *new (at) Header;
  header.magic = kReplyMagic;
  header.opcode = command.verb;
  header.key_size = static_cast<std::uint16_t>(packet.key.size());
  header.extras_size = static_cast<std::uint8_t>(extras_size);
  header.data_type = 0;
  header.status = packet.status;
  header.body_size = static_cast<std::uint32_t>(extras_size + packet.key.size() + value.size);
  header.opaque = load<Big32>(command.echo.data());
  header.cas = packet.cas;
  at += sizeof(Header);
  if (packet.flags) at = put_raw(at, Big32(*packet.flags));
  output.commit(output.put_value(put_bytes(at, packet.key), value));
}

void encode_failure(const Command& command, Status status, Output& output) {
  const bool is_miss = status == Status::kNotFound && command.op == Op::kGet;
  if ((is_miss && command.has(Command::kQuiet)) || status == Status::kNotThisProtocol) return;
  const auto [code, text] = failure_of(command, status);
  const bool echoes_key = is_miss && kOpcodes[command.verb].has(Opcode::kEchoesKey);
  put_packet(command, {.status = code, .key = echoes_key ? command.key : ""},
             Value(echoes_key ? "" : text), output);
}

// A lease rides on a miss, in the CAS field.
void encode_read(const Command& command, const Result& result, Output& output) {
  const bool is_lease = result.status == Status::kLease;
  const bool echoes_key = kOpcodes[command.verb].has(Opcode::kEchoesKey);
  put_packet(command,
             {.status = is_lease ? kNotFound.code : std::uint16_t{0},
              .cas = is_lease ? result.token : result.cas,
              .flags = result.flags,
              .key = echoes_key ? command.key : std::string_view()},
             result.has_value ? result.value : Value(), output);
}

void encode_success(const Command& command, const Result& result, Output& output) {
  Packet packet;
  std::string_view body;
  const Big64 number = result.number;
  if (command.op == Op::kPut) {
    packet.cas = result.cas;
  } else if (command.op == Op::kArithmetic) {
    packet.cas = result.cas;
    body = {reinterpret_cast<const char*>(number.data()), sizeof number};
  } else if (command.op == Op::kVersion) {
    body = kMemcachedVersion;
  } else if (command.op == Op::kStats) {
    for (const auto& [name, value] : *result.report) {
      put_packet(command, {.key = name}, Value(value), output);
    }
  } else if (command.op >= Op::kSaslList) {
    packet.status = result.status == Status::kAuthContinue ? kAuthContinue : 0;
    body = result.value.bytes;
  }
  put_packet(command, packet, Value(body), output);
}

}  // namespace

void encode(const Command& command, const Result& result, Output& output) {
  if (result.status != Status::kOk && result.status != Status::kLease &&
      result.status != Status::kAuthContinue) {
    encode_failure(command, result.status, output);
  } else if (command.op <= Op::kLeaseWait) {
    encode_read(command, result, output);
  } else if (!command.has(Command::kQuiet)) {
    encode_success(command, result, output);
  }
}

}  // namespace memlease::binary
