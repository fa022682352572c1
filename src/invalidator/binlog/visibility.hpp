#pragma once

#include <string>

#include "invalidator/binlog/log_position.hpp"
#include "invalidator/database.hpp"
#include "invalidator/pause.hpp"

namespace memlease::invalidator {

// Tells when MariaDB's logged transactions are visible to readers. A key deleted any sooner could
// be filled again with the old row.
//
// The server's snapshot position moves past a transaction when it becomes visible. But it also
// moves when the log rotates or notes a checkpoint, even past a commit that is still waiting. So it
// is proof only if it stands at the end of a transaction, or once it has settled.
//
// Every call may throw DatabaseError, as the waits do once the connection is stopped, or LogGap.
class Visibility {
 public:
  explicit Visibility(Database& database) : database_(database) {}

  LogPosition snapshot();

  // Throws LogGap if the log now ends before `position`. After RESET MASTER, the server leaves a
  // replica waiting in the deleted file, with no error.
  void check_log_reaches(const LogPosition& position);

  // Whether all up to `position` is known to be visible, without asking.
  bool is_known(const LogPosition& position) const { return position <= visible_; }

  // Waits for the snapshot to reach the end of a transaction. If it went further, that is no proof:
  // the caller should read on, to a later transaction's end or to a call of settle().
  void await_commit(const LogPosition& end);

  // Waits until all up to `position` is visible. This takes 20 ms at least.
  void settle(const LogPosition& position);

  // Waits for the storage engine to finish an XA COMMIT, which it does after the snapshot moves.
  void await_xa_commit(const LogPosition& end, const std::string& xid);

 private:
  void await_snapshot(const LogPosition& position);
  bool commit_awaits_replica();
  bool is_prepared(const std::string& xid);

  Database& database_;
  LogPosition snapshot_;  // The last that a wait saw.
  LogPosition visible_;
};

}  // namespace memlease::invalidator
