#pragma once

#include <compare>
#include <set>
#include <string>
#include <string_view>

namespace memlease::invalidator {

// In lower case. An empty `table` stands for all of the database's.
struct TableName {
  std::string database;
  std::string table;

  auto operator<=>(const TableName&) const = default;
};

// What a statement in the binary log means for the caches.
struct Statement {
  enum class Kind {
    kHarmless,
    kEnd,  // COMMIT or ROLLBACK.
    kXaEnd,
    kXaCommit,
    kXaRollback,
    kDefinition,  // Changes the contents of `tables`, and no others: TRUNCATE, DROP, ALTER.
    kWrite,       // Logged in place of its rows. `tables` has every name in it, column or not.
  };

  Kind kind = Kind::kHarmless;
  std::string verb;  // The first word. The rest is never logged: it may hold a password.
  std::string xid;   // Of the XA kinds, as the server spells it: X'61',X'',1.
  std::set<TableName> tables;
};

Statement classify(std::string_view sql, std::string_view default_database);

}  // namespace memlease::invalidator
