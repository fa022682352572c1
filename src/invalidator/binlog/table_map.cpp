#include "invalidator/binlog/table_map.hpp"

#include <mysql.h>

#include <algorithm>
#include <initializer_list>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using ColumnKind = Column::Kind;
using Selection = std::vector<Column*>;

constexpr unsigned kCompressedBlobType = 140;
constexpr unsigned kCompressedVarcharType = 141;
constexpr unsigned kVectorType = 242;

enum OptionalField : unsigned {
  kSignedness = 1,
  kUsualCollation = 2,
  kCollations = 3,
  kColumnNames = 4,
  kSetLabels = 5,
  kEnumLabels = 6,
  kUsualLabelCollation = 10,
  kLabelCollations = 11,
};

Column with_fraction(ColumnKind kind, std::size_t whole_bytes, ByteReader& metadata) {
  const unsigned scale = metadata.byte();
  if (scale > 6) throw Unreadable("a time has more than 6 decimals");
  return {.kind = kind, .width = whole_bytes + (scale + 1) / 2, .scale = scale};
}

Column decimal_column(ByteReader& metadata) {
  const unsigned precision = metadata.byte();
  const unsigned scale = metadata.byte();
  if (precision == 0 || scale > precision) throw Unreadable("a DECIMAL has no valid precision");
  return {.kind = ColumnKind::kDecimal,
          .width = decimal_bytes(precision - scale) + decimal_bytes(scale),
          .precision = precision,
          .scale = scale};
}

// CHAR, ENUM and SET share a type. The real one is in the metadata, with two inverted bits of a
// CHAR's width folded into it.
Column fixed_string_column(ByteReader& metadata) {
  const unsigned real_type = metadata.byte();
  const unsigned width = metadata.byte() | (~real_type & 0x30) << 4;
  if (real_type == MYSQL_TYPE_ENUM) return {.kind = ColumnKind::kEnum, .width = width};
  if (real_type == MYSQL_TYPE_SET) return {.kind = ColumnKind::kSet, .width = width};
  return {.kind = ColumnKind::kChar, .width = width, .length_bytes = width > 255 ? 2U : 1U};
}

Column read_column(unsigned type, ByteReader& metadata, Flavor flavor) {
  switch (type) {
    case MYSQL_TYPE_TINY:
      return {.kind = ColumnKind::kInteger, .width = 1};
    case MYSQL_TYPE_SHORT:
      return {.kind = ColumnKind::kInteger, .width = 2};
    case MYSQL_TYPE_INT24:
      return {.kind = ColumnKind::kInteger, .width = 3};
    case MYSQL_TYPE_LONG:
      return {.kind = ColumnKind::kInteger, .width = 4};
    case MYSQL_TYPE_LONGLONG:
      return {.kind = ColumnKind::kInteger, .width = 8};
    case MYSQL_TYPE_YEAR:
      return {.kind = ColumnKind::kYear, .width = 1};
    case MYSQL_TYPE_NEWDECIMAL:
      return decimal_column(metadata);
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return {.kind = ColumnKind::kFloat, .width = metadata.byte()};
    case MYSQL_TYPE_BIT: {
      const unsigned odd_bits = metadata.byte();
      return {.kind = ColumnKind::kBit, .width = metadata.byte() + (odd_bits + 7U) / 8};
    }
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
      return {.kind = ColumnKind::kDate, .width = 3};
    case MYSQL_TYPE_DATETIME2:
      return with_fraction(ColumnKind::kDatetime, 5, metadata);
    case MYSQL_TYPE_TIMESTAMP2:
      return with_fraction(ColumnKind::kTimestamp, 4, metadata);
    case MYSQL_TYPE_TIME2:
      return with_fraction(ColumnKind::kOpaque, 3, metadata);
    case MYSQL_TYPE_TIME:
      return {.width = 3};
    case MYSQL_TYPE_TIMESTAMP:
      return {.width = 4};
    case MYSQL_TYPE_DATETIME:
      return {.width = 8};
    case MYSQL_TYPE_STRING:
      return fixed_string_column(metadata);
    case MYSQL_TYPE_VARCHAR:
    case kCompressedVarcharType:
      return {.kind = type == MYSQL_TYPE_VARCHAR ? ColumnKind::kString : ColumnKind::kOpaqueString,
              .length_bytes = metadata.little_endian(2) > 255 ? 2U : 1U};
    case MYSQL_TYPE_BLOB:
      return {.kind = ColumnKind::kString, .length_bytes = metadata.byte()};
    case MYSQL_TYPE_JSON:
      return {.kind = ColumnKind::kJson, .length_bytes = metadata.byte()};
    case MYSQL_TYPE_GEOMETRY:
      return {.kind = flavor == Flavor::kMariaDb ? ColumnKind::kOpaqueString : ColumnKind::kOpaque,
              .length_bytes = metadata.byte()};
    case kVectorType:
    case kCompressedBlobType:
      return {.kind = ColumnKind::kOpaqueString, .length_bytes = metadata.byte()};
    default:
      throw Unreadable("a column has the unknown type " + std::to_string(type));
  }
}

// Each optional field has an entry only for the columns that it applies to.
Selection select(std::vector<Column>& columns, std::initializer_list<ColumnKind> kinds) {
  Selection selection;
  for (Column& column : columns) {
    if (std::ranges::find(kinds, column.kind) != kinds.end()) selection.push_back(&column);
  }
  return selection;
}

void read_signedness(ByteReader field, const Selection& numbers) {
  const std::string_view bits = field.bytes((numbers.size() + 7) / 8);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i]->is_unsigned = (bits[i / 8] & 0x80 >> i % 8) != 0;
  }
}

void read_collations(ByteReader field, const Selection& columns) {
  for (Column* column : columns) column->collation = field.packed_number();
}

void read_usual_collation_and_exceptions(ByteReader field, const Selection& columns) {
  const std::uint64_t usual = field.packed_number();
  for (Column* column : columns) column->collation = usual;
  while (!field.empty()) {
    const std::uint64_t index = field.packed_number();
    if (index >= columns.size()) throw Unreadable("a collation belongs to no column");
    columns[index]->collation = field.packed_number();
  }
}

void read_labels(ByteReader field, const Selection& columns) {
  for (Column* column : columns) {
    for (std::uint64_t left = field.packed_number(); left > 0; --left) {
      column->labels.emplace_back(field.packed_string());
    }
  }
}

void read_optional_field(unsigned type, ByteReader field, std::vector<Column>& columns) {
  const auto strings = [&] {
    return select(columns, {ColumnKind::kChar, ColumnKind::kString, ColumnKind::kOpaqueString});
  };
  switch (type) {
    case kSignedness:
      return read_signedness(field, select(columns, {ColumnKind::kInteger, ColumnKind::kYear,
                                                     ColumnKind::kDecimal, ColumnKind::kFloat}));
    case kUsualCollation:
      return read_usual_collation_and_exceptions(field, strings());
    case kCollations:
      return read_collations(field, strings());
    case kUsualLabelCollation:
      return read_usual_collation_and_exceptions(
          field, select(columns, {ColumnKind::kEnum, ColumnKind::kSet}));
    case kLabelCollations:
      return read_collations(field, select(columns, {ColumnKind::kEnum, ColumnKind::kSet}));
    case kEnumLabels:
      return read_labels(field, select(columns, {ColumnKind::kEnum}));
    case kSetLabels:
      return read_labels(field, select(columns, {ColumnKind::kSet}));
    case kColumnNames:
      for (Column& column : columns) column.name = ascii_lower(field.packed_string());
      return;
    default:
      return;
  }
}

bool bit(std::string_view bitmap, std::size_t index) {
  return (bitmap[index / 8] >> index % 8 & 1) != 0;
}

}  // namespace

std::vector<Column> read_table_map(std::string_view data, Flavor flavor) {
  ByteReader reader(data);
  const std::string_view types = reader.packed_string();
  ByteReader metadata(reader.packed_string());
  std::vector<Column> columns;
  for (const unsigned char type : types) columns.push_back(read_column(type, metadata, flavor));

  reader.bytes((columns.size() + 7) / 8);  // Which columns may be NULL.
  while (!reader.empty()) {
    const unsigned type = reader.byte();
    read_optional_field(type, ByteReader(reader.packed_string()), columns);
  }
  if (columns.empty() || columns.front().name.empty()) {
    throw Unreadable("the log has no column names (binlog_row_metadata is not FULL)");
  }
  return columns;
}

void skip_value_options(ByteReader& rows, const std::vector<Column>& columns) {
  if ((rows.packed_number() & 1) == 0) return;
  // A bit for each JSON column says whether its value is a difference. Both start with a length.
  rows.bytes((std::ranges::count(columns, ColumnKind::kJson, &Column::kind) + 7) / 8);
}

void read_row(ByteReader& rows, const std::vector<Column>& columns, std::string_view logged,
              std::vector<Cell>& cells) {
  if (logged.size() != (columns.size() + 7) / 8) throw Unreadable("a row does not fit its table");
  std::size_t count = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) count += bit(logged, i) ? 1 : 0;
  if (count == 0) throw Unreadable("a row has no columns (binlog_row_image is not FULL)");

  const std::string_view nulls = rows.bytes((count + 7) / 8);
  for (std::size_t i = 0, seen = 0; i < columns.size(); ++i) {
    if (!bit(logged, i)) continue;
    cells[i] = {.logged = true};
    if (bit(nulls, seen++)) continue;
    const std::size_t length_bytes = columns[i].length_bytes;
    cells[i].bytes =
        rows.bytes(length_bytes == 0 ? columns[i].width : rows.little_endian(length_bytes));
  }
}

}  // namespace memlease::invalidator
