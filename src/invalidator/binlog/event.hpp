#pragma once

#include <cstdint>
#include <string_view>

#include "invalidator/binlog/gtid_set.hpp"

namespace memlease::invalidator {

// An event of the binary log. Its views last until the next event is decoded.
struct Event {
  enum class Kind {
    kOther,    // Changes nothing.
    kUnknown,  // May stand for any change.
    kRotate,
    kFormat,          // The first of a file.
    kBegin,           // Starts a transaction, which a kCommit, kXaPrepare or "COMMIT" ends.
    kBeginXa,         // Starts the part of an XA transaction up to its prepare.
    kBeginStatement,  // Starts a group that its first kStatement ends, unless that is a "BEGIN".
    kTableMap,
    kRows,
    kStatement,
    kCommit,
    kXaPrepare,
  };

  enum class Change {
    kInsert,
    kUpdate,
    kPartialUpdate,  // Its JSON values may be differences.
    kDelete,
  };

  Kind kind = Kind::kOther;
  std::uint64_t stamp = 0;  // The id of the server that wrote it, and the time.
  std::uint32_t end = 0;    // The low bits of the offset after it; zero if it is not in the file.
  std::string_view data;    // The table map after its id, the row images, the SQL, or the new file.
  std::uint64_t number = 0;   // The table's id, or the offset in the new file.
  std::string_view database;  // kTableMap, and the default one of a kStatement.
  std::string_view table;     // kTableMap.
  Change change = Change::kInsert;
  std::string_view columns;        // kRows: a bitmap of the columns in a row's image.
  std::string_view columns_after;  // The same for an update's new image.
  Gtid gtid;                       // kBeginStatement, from MySQL.
};

}  // namespace memlease::invalidator
