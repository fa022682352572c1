#pragma once

#include <memory>
#include <string>

#include "invalidator/binlog/event.hpp"
#include "invalidator/binlog/mysql_database.hpp"
#include "invalidator/source.hpp"

namespace memlease::invalidator {

// Knows where a reading of the binary log stands, and how much of it is visible to the database's
// readers. MariaDB tells both by file and offset, and MySQL by GTID.
//
// A group is a transaction or a lone statement. Every call may throw DatabaseError or LogGap.
class Cursor {
 public:
  virtual ~Cursor() = default;

  virtual Position start() const = 0;
  virtual void request_log(MysqlDatabase& stream) const = 0;

  // Moves past an event.
  virtual void pass(const Event& event) = 0;
  virtual void end_group() = 0;

  // Whether the group is one that was dealt with before the start.
  virtual bool is_repeat() const = 0;

  // An XA transaction must be read again after a restart, from its prepare until its outcome.
  virtual void keep_prepared(const std::string& xid) = 0;
  virtual void forget_prepared(const std::string& xid) = 0;
  virtual void await_xa_commit(const std::string& xid) = 0;

  // At the end of a group: waits until it is visible. Returns false if proof of that is cheaper to
  // get at the end of a later one.
  virtual bool try_await_visible() = 0;

  // Waits, whatever it costs, until all that has been passed is visible.
  virtual void await_visible() = 0;

  // Between groups, with nothing held: tells `delivery` how far the reading has come.
  virtual void report(Delivery& delivery) = 0;
};

// Each asks `database`, which must outlast it. An empty `start` is the visible end of the log.
std::unique_ptr<Cursor> file_cursor(Database& database, const Position& start);
std::unique_ptr<Cursor> gtid_cursor(Database& database, const Position& start);

inline std::unique_ptr<Cursor> make_cursor(MysqlDatabase& database, const Position& start) {
  return (database.flavor() == Flavor::kMysql ? gtid_cursor : file_cursor)(database, start);
}

}  // namespace memlease::invalidator
