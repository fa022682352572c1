#include "invalidator/postgres/pgoutput.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "invalidator/byte_reader.hpp"
#include "invalidator/byte_writer.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using MessageKind = Message::Kind;
using Layout = std::vector<PublishedColumn>;

constexpr Oid kByteaType = 17;

std::uint32_t take_id(ByteReader& reader) {
  return static_cast<std::uint32_t>(reader.big_endian(4));
}

std::vector<Datum> take_tuple(ByteReader& reader) {
  std::vector<Datum> tuple;
  const std::size_t count = reader.big_endian(2);
  tuple.reserve(std::min(count, reader.rest().size()));
  while (tuple.size() < count) {
    const int mark = reader.byte();
    if (mark == 't') {
      tuple.push_back({Datum::Kind::kText, reader.bytes(reader.big_endian(4))});
    } else if (mark == 'n' || mark == 'u') {
      tuple.push_back({mark == 'n' ? Datum::Kind::kNull : Datum::Kind::kUnchanged});
    } else {
      throw Unreadable("a value is not in text");
    }
  }
  return tuple;
}

Message relation(ByteReader reader) {
  Message message{.kind = MessageKind::kRelation, .relation = take_id(reader)};
  reader.c_string();  // The schema and the name: the catalog's are used, which cover partitions.
  reader.c_string();
  reader.byte();  // The kind of replica identity.
  for (std::uint64_t left = reader.big_endian(2); left > 0; --left) {
    PublishedColumn column{.in_identity = (reader.byte() & 1) != 0};
    column.name = ascii_lower(reader.c_string());
    column.is_bytea = take_id(reader) == kByteaType;
    reader.bytes(4);  // The type's modifier.
    message.columns.push_back(std::move(column));
  }
  return message;
}

Message change(MessageKind kind, ByteReader reader) {
  Message message{.kind = kind, .relation = take_id(reader)};
  while (!reader.empty()) {
    const bool is_new = reader.byte() == 'N';  // Otherwise 'K' or 'O'.
    (is_new ? message.after : message.before) = take_tuple(reader);
  }
  return message;
}

Message truncation(ByteReader reader) {
  Message message{.kind = MessageKind::kTruncate};
  std::uint64_t left = reader.big_endian(4);
  reader.byte();  // Options.
  for (; left > 0; --left) message.truncated.push_back(take_id(reader));
  return message;
}

Message logical_message(ByteReader reader, bool in_block) {
  const int kind = reader.byte();
  if (in_block && kind != 'E' && kind != 'O') take_id(reader);  // Its subtransaction.
  switch (kind) {
    case 'S':
      return {.kind = MessageKind::kBlockStart, .xid = take_id(reader)};
    case 'E':
      return {.kind = MessageKind::kBlockEnd};
    case 'c': {
      const Xid xid = take_id(reader);
      reader.bytes(9);  // Flags, and where its record starts.
      return {.kind = MessageKind::kBlocksCommit, .end = reader.big_endian(8), .xid = xid};
    }
    case 'A': {  // The keys of a subtransaction that is rolled back stay with the others.
      const Xid xid = take_id(reader);
      return {.kind = take_id(reader) == xid ? MessageKind::kBlocksAbort : MessageKind::kOther,
              .xid = xid};
    }
    case 'B':
      reader.bytes(16);  // Where and when it commits.
      return {.kind = MessageKind::kBegin, .xid = take_id(reader)};
    case 'C':
      reader.bytes(9);  // Flags, and where its record starts.
      return {.kind = MessageKind::kCommit, .end = reader.big_endian(8)};
    case 'R':
      return relation(reader);
    case 'I':
      return change(MessageKind::kInsert, reader);
    case 'U':
      return change(MessageKind::kUpdate, reader);
    case 'D':
      return change(MessageKind::kDelete, reader);
    case 'T':
      return truncation(reader);
    case 'O':  // An origin, a type, and an application's own message.
    case 'Y':
    case 'M':
      return {};
    default:
      throw Unreadable("pgoutput sent a message of an unknown kind");
  }
}

std::size_t index_of(const Layout& layout, const std::string& column) {
  return std::ranges::find(layout, column, &PublishedColumn::name) - layout.begin();
}

Text text_of(const Layout& layout, const std::vector<Datum>& tuple, std::size_t index) {
  if (tuple.size() != layout.size()) throw Unreadable("a row does not fit its table");
  const auto& [kind, text] = tuple[index];
  if (kind == Datum::Kind::kNull) return Text::null();
  if (kind == Datum::Kind::kUnchanged) return Text::unknown();
  if (!layout[index].is_bytea) return Text::whole(std::string(text));
  std::optional<std::string> bytes =
      text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
  if (!bytes) throw Unreadable("a bytea is not in hexadecimal");
  return Text::whole(std::move(*bytes));
}

}  // namespace

Message Message::decode(std::string_view bytes, bool in_block) {
  ByteReader reader(bytes);
  const int kind = reader.byte();
  if (kind == 'k') return {.kind = MessageKind::kKeepalive, .end = reader.big_endian(8)};
  if (kind != 'w') throw Unreadable("the server sent a message of an unknown kind");
  reader.bytes(24);  // Two positions and a time.
  return logical_message(reader, in_block);
}

Text Message::old_value(const Layout& layout, const std::string& column) const {
  const std::size_t index = index_of(layout, column);
  if (index == layout.size() || !layout[index].in_identity) return Text::unknown();
  return text_of(layout, before.empty() ? after : before, index);
}

Text Message::new_value(const Layout& layout, const std::string& column) const {
  const std::size_t index = index_of(layout, column);
  if (index == layout.size()) return Text::unknown();
  Text value = text_of(layout, after, index);
  if (value.state == Text::State::kCutShort) return old_value(layout, column);
  return value;
}

std::string encode_progress(Lsn read, Lsn released) {
  const std::string no_time = big_endian(0, 8);
  return "r" + big_endian(read, 8) + big_endian(released, 8) + big_endian(released, 8) + no_time +
         "\1";
}

std::string lsn_text(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32, lsn & 0xffffffff); }

Lsn parse_lsn(std::string_view text) {
  const auto high = to_number(take_until(text, '/'), 16);
  const auto low = to_number(text, 16);
  if (!high || !low) throw LogGap("a position in the log is missing or malformed");
  return *high << 32 | *low;
}

}  // namespace memlease::invalidator
