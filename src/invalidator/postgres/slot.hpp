#pragma once

#include <optional>
#include <string>

#include "invalidator/postgres/pgoutput.hpp"
#include "invalidator/postgres/postgres_database.hpp"

namespace memlease::invalidator {

// A logical replication slot, which keeps the server's log from its position on.
// Every call may throw DatabaseError.
class Slot {
 public:
  // `sql` and `replication` are connections in those two modes.
  Slot(std::string name, PostgresDatabase& sql, PostgresDatabase& replication)
      : name_(std::move(name)), sql_(sql), replication_(replication) {}

  // Whether some connection streams from it, even after a wait for one that is closing.
  bool stays_in_use();

  // Replaces it by a new one. Returns its position, before which every commit is visible.
  Lsn renew(bool temporary);

  // Throws LogGap unless it has kept the log from `position` on.
  void check_keeps(Lsn position);

  void stream(Lsn position, const std::string& publication);

 private:
  std::optional<std::string> describe(const std::string& column);
  void await_running_transactions();

  std::string name_;  // Safe in SQL as it is.
  PostgresDatabase& sql_;
  PostgresDatabase& replication_;
};

}  // namespace memlease::invalidator
