#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "invalidator/binlog/table_map.hpp"
#include "invalidator/database.hpp"

namespace memlease::invalidator {

// Spells logged values as SELECT does for a utf8mb4 client in UTC.
class ColumnText {
 public:
  // Text in other character sets is converted by `database`, so that the two always agree.
  explicit ColumnText(Database& database);

  // Throws Unreadable for a type that cannot be in a key, or DatabaseError.
  std::string operator()(const Column& column, std::string_view bytes);

 private:
  std::string to_utf8(std::uint64_t collation, std::string_view bytes);
  std::string label(const Column& column, std::uint64_t index);

  Database& database_;
  std::map<std::uint64_t, std::string> charset_of_collation_;
};

}  // namespace memlease::invalidator
