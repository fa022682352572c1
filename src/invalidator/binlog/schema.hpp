#pragma once

#include <vector>

#include "invalidator/binlog/cascades.hpp"
#include "invalidator/binlog/mysql_database.hpp"
#include "invalidator/source.hpp"

namespace memlease::invalidator {

// What MariaDB or MySQL now says of the mapped tables, and of all that cascade into them.
struct Schema {
  Tables tables;                         // All of those, whether they exist or not.
  std::vector<ForeignKey> foreign_keys;  // Those whose changes are not logged.
  Faults faults;

  // Throws DatabaseError.
  static Schema load(MysqlDatabase& database, const Rules& rules);

  bool operator==(const Schema&) const = default;
};

}  // namespace memlease::invalidator
