#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string_view>

#include "invalidator/database.hpp"
#include "invalidator/position.hpp"

struct st_mariadb_rpl;
struct st_mariadb_rpl_event;

namespace memlease::invalidator {

// The log cannot be read on from where it was left: it is purged, replaced or damaged.
class LogGap : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Its views last until the next event is read.
struct Event {
  enum class Kind {
    kOther,
    kNewFile,
    kBegin,           // Starts a transaction, which a kCommit, kXaPrepare or "COMMIT" ends.
    kBeginXa,         // Starts the part of an XA transaction up to its prepare.
    kBeginStatement,  // Starts a group of one kStatement, with no end of its own.
    kTableMap,
    kRows,
    kStatement,
    kCommit,
    kXaPrepare,
  };

  Kind kind = Kind::kOther;
  std::string_view data;           // The table map after its id, the row images, or the SQL.
  std::uint64_t table_id = 0;      // kTableMap and kRows.
  std::string_view database;       // kTableMap, and the default one of a kStatement.
  std::string_view table;          // kTableMap.
  std::string_view columns;        // kRows: a bitmap of the columns in a row's image.
  std::string_view columns_after;  // kRows: the same for an update's new image; otherwise empty.
};

// The binary log as a replica receives it, on a connection of its own.
// Every call may throw DatabaseError or LogGap.
class LogStream {
 public:
  LogStream(const Login& login, Bookmark start, const std::stop_token& stop);

  // Waits for the next event. An idle server sends a kOther twice a second.
  Event next();

  // The end of the last event.
  const Bookmark& place() const { return place_; }

 private:
  void fetch();
  void track_place();
  std::string_view body() const;

  Database database_;
  std::unique_ptr<st_mariadb_rpl, void (*)(st_mariadb_rpl*)> replica_;
  std::unique_ptr<st_mariadb_rpl_event, void (*)(st_mariadb_rpl_event*)> event_;
  Bookmark place_;
};

}  // namespace memlease::invalidator
