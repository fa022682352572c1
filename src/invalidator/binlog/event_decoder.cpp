#include "invalidator/binlog/event_decoder.hpp"

#include <zlib.h>

#include <bit>

namespace memlease::invalidator {
namespace {

using Change = Event::Change;
using EventKind = Event::Kind;

enum Type : unsigned {
  kQuery = 2,
  kStop = 3,
  kRotate = 4,
  kIntvar = 5,
  kAppendBlock = 9,
  kDeleteFile = 11,
  kRand = 13,
  kUserVar = 14,
  kFormatDescription = 15,
  kXid = 16,
  kBeginLoadQuery = 17,
  kExecuteLoadQuery = 18,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kHeartbeat = 27,
  kXaPrepare = 38,
  // MySQL's.
  kRowsQuery = 29,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kGtid = 33,
  kPreviousGtids = 35,
  kTransactionContext = 36,
  kViewChange = 37,
  kPartialUpdateRows = 39,
  kTransactionPayload = 40,
  kHeartbeatV2 = 41,
  kTaggedGtid = 42,
  // MariaDB's.
  kAnnotateRows = 160,
  kCheckpoint = 161,
  kMariaDbGtid = 162,
  kGtidList = 163,
  kStartEncryption = 164,
  kCompressedQuery = 165,
  kCompressedWriteRows = 166,
  kCompressedUpdateRows = 167,
  kCompressedDeleteRows = 168,
};

constexpr std::size_t kHeaderBytes = 19;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::size_t kLoadHeaderBytes = 13;
constexpr std::size_t kMaxEventBytes = std::size_t{1} << 30;  // The most max_allowed_packet can be.
constexpr unsigned kIgnorableFlag = 0x80;
constexpr unsigned kStandaloneFlag = 1;
constexpr unsigned kPreparedXaFlag = 64;

struct Header {
  explicit Header(ByteReader& reader)
      : time(reader.little_endian(4)),
        type(reader.byte()),
        server(reader.little_endian(4)),
        size(reader.little_endian(4)),
        end(static_cast<std::uint32_t>(reader.little_endian(4))),
        is_ignorable((reader.little_endian(2) & kIgnorableFlag) != 0) {}

  std::uint64_t time;
  unsigned type;
  std::uint64_t server;
  std::size_t size;
  std::uint32_t end;
  bool is_ignorable;
};

void verify_checksum(std::string_view bytes) {
  const std::size_t size = bytes.size() - kChecksumBytes;
  if (crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size) !=
      ByteReader(bytes.substr(size)).little_endian(kChecksumBytes)) {
    throw Unreadable("an event fails its checksum");
  }
}

Event mariadb_gtid(ByteReader body) {
  body.bytes(12);  // The sequence number and the domain.
  const unsigned flags = body.byte();
  if ((flags & kPreparedXaFlag) != 0) return {.kind = EventKind::kBeginXa};
  return {.kind = (flags & kStandaloneFlag) != 0 ? EventKind::kBeginStatement : EventKind::kBegin};
}

Event mysql_gtid(ByteReader body) {
  Event event{.kind = EventKind::kBeginStatement};
  body.byte();  // Flags.
  event.gtid.origin.uuid = body.bytes(16);
  event.gtid.number = body.little_endian(8);
  return event;
}

// The ones at the low end of the first byte count the bytes that follow it.
std::uint64_t take_varint(ByteReader& reader) {
  const std::uint8_t first = reader.byte();
  const int more = std::countr_one(first);
  const std::uint64_t rest = reader.little_endian(more);
  return more == 8 ? rest : rest << (7 - more) | first >> (more + 1);
}

// After a version, a size and the last field that must be understood, each field follows its id.
Event tagged_gtid(ByteReader body) {
  for (int skipped = 0; skipped < 3; ++skipped) take_varint(body);
  const auto start_field = [&](std::uint64_t id) {
    if (take_varint(body) != id) throw Unreadable("a tagged GTID lacks a field");
  };
  Event event{.kind = EventKind::kBeginStatement};
  start_field(0);
  take_varint(body);  // Flags.
  start_field(1);
  for (int i = 0; i < 16; ++i) event.gtid.origin.uuid += static_cast<char>(take_varint(body));
  start_field(2);
  event.gtid.number = take_varint(body) >> 1;  // The low bit is a sign.
  start_field(3);
  event.gtid.origin.tag = body.bytes(take_varint(body));
  return event;
}

Event table_map(ByteReader body) {
  Event event{.kind = EventKind::kTableMap, .number = body.little_endian(6)};
  body.bytes(2);  // Flags.
  for (std::string_view* name : {&event.database, &event.table}) {
    *name = body.bytes(body.byte());
    body.byte();  // A NUL.
  }
  event.data = body.rest();
  return event;
}

}  // namespace

Event EventDecoder::decode(std::string_view bytes) {
  ByteReader reader(bytes);
  const Header header(reader);
  if (header.type == kHeartbeat || header.type == kHeartbeatV2) return {};
  std::string_view body = reader.rest();
  if (header.type == kFormatDescription) {  // It ends with the algorithm, and room for a checksum.
    if (body.size() <= kChecksumBytes) throw Unreadable("a format event is cut short");
    has_checksums_ = body[body.size() - kChecksumBytes - 1] == 1;
  } else if (has_checksums_) {
    body = reader.bytes(body.size() - kChecksumBytes);
    verify_checksum(bytes);
  }
  Event event;
  if (header.type == kTransactionPayload) {
    transaction_.emplace(body);
  } else {
    event = decode_body(header.type, ByteReader(body), header.is_ignorable);
  }
  event.stamp = header.server << 32 | header.time;
  event.end = header.end;
  return event;
}

std::optional<Event> EventDecoder::next_unpacked() {
  if (!transaction_) return std::nullopt;
  unpacked_.clear();
  if (!transaction_->read(kHeaderBytes, unpacked_)) {
    transaction_.reset();
    return std::nullopt;
  }
  ByteReader reader(unpacked_);
  const Header header(reader);
  unpacked_.clear();
  if (header.size < kHeaderBytes || header.size > kMaxEventBytes ||
      !transaction_->read(header.size - kHeaderBytes, unpacked_)) {
    throw Unreadable("an event does not fit its compressed transaction");
  }
  return decode_body(header.type, ByteReader(unpacked_), header.is_ignorable);
}

Event EventDecoder::decode_body(unsigned type, ByteReader body, bool ignorable) {
  switch (type) {
    case kRotate: {
      const std::uint64_t offset = body.little_endian(8);
      return {.kind = EventKind::kRotate, .data = body.rest(), .number = offset};
    }
    case kFormatDescription:
      return {.kind = EventKind::kFormat};
    case kMariaDbGtid:
      return mariadb_gtid(body);
    case kGtid:
      return mysql_gtid(body);
    case kTaggedGtid:
      return tagged_gtid(body);
    case kTableMap:
      return table_map(body);
    case kWriteRowsV1:
    case kWriteRows:
    case kCompressedWriteRows:
      return rows(body, Change::kInsert, type == kWriteRows, type == kCompressedWriteRows);
    case kUpdateRowsV1:
    case kUpdateRows:
    case kCompressedUpdateRows:
      return rows(body, Change::kUpdate, type == kUpdateRows, type == kCompressedUpdateRows);
    case kDeleteRowsV1:
    case kDeleteRows:
    case kCompressedDeleteRows:
      return rows(body, Change::kDelete, type == kDeleteRows, type == kCompressedDeleteRows);
    case kPartialUpdateRows:
      return rows(body, Change::kPartialUpdate, true, false);
    case kQuery:
    case kCompressedQuery:
      return statement(body, 0, type == kCompressedQuery);
    case kExecuteLoadQuery:
      return statement(body, kLoadHeaderBytes, false);
    case kXid:
      return {.kind = EventKind::kCommit};
    case kXaPrepare:  // It starts by saying whether it is an XA COMMIT ... ONE PHASE.
      return {.kind = body.byte() != 0 ? EventKind::kCommit : EventKind::kXaPrepare};
    case kAnnotateRows:
    case kAppendBlock:
    case kBeginLoadQuery:
    case kCheckpoint:
    case kDeleteFile:
    case kGtidList:
    case kIntvar:
    case kPreviousGtids:
    case kRand:
    case kRowsQuery:
    case kStartEncryption:
    case kStop:
    case kTransactionContext:
    case kUserVar:
    case kViewChange:
      return {};
    default:  // Among these is the incident, by which a server says that it left changes out.
      return {.kind = ignorable ? EventKind::kOther : EventKind::kUnknown, .number = type};
  }
}

Event EventDecoder::statement(ByteReader body, std::size_t extra_header, bool compressed) {
  body.bytes(8);  // The thread, and the time that it took.
  const std::size_t database_bytes = body.byte();
  body.bytes(2);                                     // Its error code.
  body.bytes(body.little_endian(2) + extra_header);  // The session's settings.
  Event event{.kind = EventKind::kStatement, .database = body.bytes(database_bytes)};
  body.byte();  // A NUL.
  if (compressed) inflated_ = inflate(body.rest());
  event.data = compressed ? inflated_ : body.rest();
  return event;
}

Event EventDecoder::rows(ByteReader body, Change change, bool has_extra, bool compressed) {
  Event event{.kind = EventKind::kRows, .number = body.little_endian(6), .change = change};
  body.bytes(2);                                         // Flags.
  if (has_extra) body.bytes(body.little_endian(2) - 2);  // That length counts itself.
  const std::uint64_t bitmap_bytes = (body.packed_number() + 7) / 8;
  event.columns = body.bytes(bitmap_bytes);
  if (change == Change::kUpdate || change == Change::kPartialUpdate) {
    event.columns_after = body.bytes(bitmap_bytes);
  }
  if (compressed) inflated_ = inflate(body.rest());
  event.data = compressed ? inflated_ : body.rest();
  return event;
}

}  // namespace memlease::invalidator
