#pragma once

#include <string>
#include <vector>

#include "invalidator/database.hpp"
#include "invalidator/source.hpp"

namespace memlease::invalidator {

// A column as information_schema describes it.
struct ColumnInfo {
  std::string name;  // In lower case.
  std::string type;
  std::string definition;
  bool has_fraction;
  bool is_row_end;  // Of a system-versioned table.
};

// `where` is an SQL clause that picks one table. Throws DatabaseError.
std::vector<ColumnInfo> read_columns(Database& database, const std::string& where);

// Adds a fault for each column that cannot be read from the log, or cannot fill its place in the
// table's rule, which may be null.
void check_columns(const TableName& table, const Rule* rule, const std::vector<ColumnInfo>& columns,
                   Faults& faults);

}  // namespace memlease::invalidator
