#include "invalidator/binlog/column_text.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <ctime>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using ColumnKind = Column::Kind;

// A longer value might not fit in a query.
constexpr std::size_t kMaxConvertedBytes = 256 << 10;

std::string integer_text(const Column& column, ByteReader value) {
  const std::uint64_t number = value.little_endian(column.width);
  if (column.is_unsigned) return std::to_string(number);
  const std::size_t unused_bits = 64 - 8 * column.width;
  return std::to_string(static_cast<std::int64_t>(number << unused_bits) >> unused_bits);
}

// Digits come in big-endian groups of nine, with the shorter groups farthest from the point. The
// first bit is flipped, and a negative number has all its bits inverted.
std::string decimal_text(const Column& column, std::string bytes) {
  const bool negative = (bytes.front() & 0x80) == 0;
  bytes.front() = static_cast<char>(bytes.front() ^ 0x80);
  for (char& byte : bytes) byte = static_cast<char>(negative ? ~byte : byte);

  ByteReader groups(bytes);
  std::string text;
  const auto append_group = [&](unsigned digits) {
    if (digits > 0) text += fmt::format("{:0{}}", groups.big_endian(decimal_bytes(digits)), digits);
  };
  const unsigned whole_digits = column.precision - column.scale;
  append_group(whole_digits % 9);
  for (unsigned i = 0; i < whole_digits / 9; ++i) append_group(9);
  text.erase(0, text.find_first_not_of('0'));
  if (text.empty()) text = "0";
  if (column.scale > 0) text += '.';
  for (unsigned i = 0; i < column.scale / 9; ++i) append_group(9);
  append_group(column.scale % 9);
  return negative ? "-" + text : text;
}

std::string date_text(std::uint64_t year, std::uint64_t month, std::uint64_t day) {
  return fmt::format("{:04}-{:02}-{:02}", year, month, day);
}

// `fraction` holds two decimals in each byte.
std::string time_text(std::uint64_t hour, std::uint64_t minute, std::uint64_t second,
                      const Column& column, ByteReader fraction) {
  std::string text = fmt::format(" {:02}:{:02}:{:02}", hour, minute, second);
  if (column.scale == 0) return text;
  const std::size_t width = fraction.rest().size();
  const std::string digits = fmt::format("{:0{}}", fraction.big_endian(width), 2 * width);
  return text + "." + digits.substr(0, column.scale);
}

std::string datetime_text(const Column& column, ByteReader value) {
  const std::uint64_t bits = value.big_endian(5);
  const std::uint64_t months = bits >> 22 & 0x1ffff;
  return date_text(months / 13, months % 13, bits >> 17 & 31) +
         time_text(bits >> 12 & 31, bits >> 6 & 63, bits & 63, column, value);
}

std::string timestamp_text(const Column& column, ByteReader value) {
  const bool is_zero_date = value.rest().find_first_not_of('\0') == std::string_view::npos;
  const auto seconds = static_cast<std::time_t>(value.big_endian(4));
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return (is_zero_date ? date_text(0, 0, 0)
                       : date_text(utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday)) +
         time_text(utc.tm_hour, utc.tm_min, utc.tm_sec, column, value);
}

std::vector<Database::Row> collations(Database& database) {
  const std::string select = "SELECT id, character_set_name FROM information_schema.";
  try {
    return database.query(select + "collation_character_set_applicability");
  } catch (const DatabaseError& error) {  // That table has had ids since MariaDB 10.10.
    if (!has_code(error, ER_BAD_FIELD_ERROR)) throw;
    return database.query(select + "collations");
  }
}

bool extends_ascii(std::string_view charset) {
  return charset != "ucs2" && charset != "swe7" && !charset.starts_with("utf16") &&
         charset != "utf32";
}

}  // namespace

ColumnText::ColumnText(Database& database) : database_(database) {
  for (const Database::Row& row : collations(database)) {
    charset_of_collation_[std::stoull(row[0])] = row[1];
  }
}

std::string ColumnText::operator()(const Column& column, std::string_view bytes) {
  ByteReader value(bytes);
  switch (column.kind) {
    case ColumnKind::kInteger:
      return integer_text(column, value);
    case ColumnKind::kYear: {
      const std::uint64_t since_1900 = value.little_endian(1);
      return since_1900 == 0 ? "0000" : std::to_string(1900 + since_1900);
    }
    case ColumnKind::kDecimal:
      return decimal_text(column, std::string(bytes));
    case ColumnKind::kBit:
      return std::to_string(value.big_endian(column.width));
    case ColumnKind::kDate: {
      const std::uint64_t bits = value.little_endian(3);
      return date_text(bits >> 9, bits >> 5 & 15, bits & 31);
    }
    case ColumnKind::kDatetime:
      return datetime_text(column, value);
    case ColumnKind::kTimestamp:
      return timestamp_text(column, value);
    case ColumnKind::kChar:
    case ColumnKind::kString: {
      std::string text = to_utf8(column.collation, bytes);
      if (column.kind == ColumnKind::kChar && column.collation == kBinaryCollation) {
        text.resize(column.width);
      }
      return text;
    }
    case ColumnKind::kEnum: {
      const std::uint64_t number = value.little_endian(column.width);
      return number == 0 ? "" : label(column, number - 1);
    }
    case ColumnKind::kSet: {
      std::string text;
      std::uint64_t members = value.little_endian(column.width);
      for (std::uint64_t i = 0; members != 0; ++i, members >>= 1) {
        if ((members & 1) != 0) text += (text.empty() ? "" : ",") + label(column, i);
      }
      return text;
    }
    default:
      throw Unreadable("the type of column " + column.name + " cannot be in a key");
  }
}

std::string ColumnText::to_utf8(std::uint64_t collation, std::string_view bytes) {
  if (collation == kBinaryCollation) return std::string(bytes);
  const auto found = charset_of_collation_.find(collation);
  if (found == charset_of_collation_.end()) {
    throw Unreadable(fmt::format("the server has no collation {}", collation));
  }
  const std::string& charset = found->second;
  if (charset.starts_with("utf8") || (extends_ascii(charset) && is_ascii(bytes))) {
    return std::string(bytes);
  }
  if (bytes.size() > kMaxConvertedBytes) throw Unreadable("a value is too long to convert");
  try {
    return database_.value(
        fmt::format("SELECT CONVERT(CONVERT(X'{}' USING {}) USING utf8mb4)", hex(bytes), charset));
  } catch (const DatabaseError& error) {
    if (error.is_outage()) throw;
    throw Unreadable("the server cannot convert a value from " + charset);
  }
}

std::string ColumnText::label(const Column& column, std::uint64_t index) {
  if (index >= column.labels.size())
    throw Unreadable("a value of " + column.name + " has no label");
  return to_utf8(column.collation, column.labels[index]);
}

}  // namespace memlease::invalidator
