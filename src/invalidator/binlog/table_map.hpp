// The layout of a table's rows in the binary log.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "invalidator/binlog/mysql_database.hpp"
#include "invalidator/byte_reader.hpp"

namespace memlease::invalidator {

inline constexpr std::uint64_t kBinaryCollation = 63;

struct Column {
  enum class Kind {
    kInteger,
    kYear,
    kDecimal,
    kFloat,
    kBit,
    kDate,
    kDatetime,
    kTimestamp,
    kChar,    // Logged without its padding.
    kString,  // VARCHAR, TEXT and their binary forms.
    kEnum,
    kSet,
    kJson,          // MySQL's. MariaDB's is text.
    kOpaqueString,  // Has a character set, but cannot be in a key: compressed columns and others.
    kOpaque,        // TIME, the date formats from before MariaDB 10.1, and others.
  };

  Kind kind = Kind::kOpaque;
  std::size_t width = 0;         // The bytes of a value; for kChar, the most.
  std::size_t length_bytes = 0;  // If not zero, a value starts with its length instead.
  unsigned precision = 0;        // kDecimal.
  unsigned scale = 0;            // Digits after the point, of a number or of seconds.
  bool is_unsigned = false;
  std::uint64_t collation = 0;
  std::string name;                 // In lower case.
  std::vector<std::string> labels;  // kEnum and kSet.
};

// Reads a table map event, from after the table's name. Throws Unreadable.
std::vector<Column> read_table_map(std::string_view data, Flavor flavor);

// The bytes in which DECIMAL packs so many digits on one side of its point.
constexpr std::size_t decimal_bytes(unsigned digits) {
  return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

struct Cell {
  bool logged = false;
  std::optional<std::string_view> bytes;  // None for NULL.

  bool operator==(const Cell&) const = default;
};

// Takes what comes before the new image in a partial update. Throws Unreadable.
void skip_value_options(ByteReader& rows, const std::vector<Column>& columns);

// Takes one row image from `rows` into `cells`, which has an element for each column. Those that
// are not in the bitmap `logged` are left as they were. Throws Unreadable.
void read_row(ByteReader& rows, const std::vector<Column>& columns, std::string_view logged,
              std::vector<Cell>& cells);

}  // namespace memlease::invalidator
