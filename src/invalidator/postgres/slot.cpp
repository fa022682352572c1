#include "invalidator/postgres/slot.hpp"

#include <fmt/core.h>

#include "invalidator/log.hpp"
#include "invalidator/pause.hpp"

namespace memlease::invalidator {
namespace {

constexpr std::chrono::seconds kLongestClose{3};

}  // namespace

bool Slot::stays_in_use() {
  const Clock::time_point deadline = Clock::now() + kLongestClose;
  bool in_use = false;
  poll_until([&] {
    in_use = describe("active") == "t";
    return !in_use || Clock::now() > deadline;
  });
  return in_use;
}

Lsn Slot::renew(bool temporary) {
  if (const auto is_ours = describe("plugin = 'pgoutput' AND database = current_database()")) {
    if (*is_ours != "t") {
      throw DatabaseError(DatabaseError::Kind::kRefusal, "the slot " + name_ + " has another use");
    }
    replication_.query(fmt::format("DROP_REPLICATION_SLOT \"{}\"", name_));
  }
  log_info("making the slot " + name_ + ", which waits for open transactions to end");
  const std::vector<Database::Row> made = replication_.query(
      fmt::format("CREATE_REPLICATION_SLOT \"{}\" {} LOGICAL pgoutput NOEXPORT_SNAPSHOT", name_,
                  temporary ? "TEMPORARY" : ""));
  await_running_transactions();
  return parse_lsn(made.at(0).at(1));
}

// Asked for less than it has confirmed, a slot starts later without a word.
void Slot::check_keeps(Lsn position) {
  const std::optional<std::string> status = describe("wal_status");
  if (!status) throw LogGap("the slot " + name_ + " is gone");
  if (status == "lost") throw LogGap("the slot " + name_ + " was invalidated");
  if (parse_lsn(describe("confirmed_flush_lsn").value_or("")) > position) {
    throw LogGap("the slot " + name_ + " has moved past the saved position");
  }
}

void Slot::stream(Lsn position, const std::string& publication) {
  replication_.query(
      fmt::format("START_REPLICATION SLOT \"{}\" LOGICAL {}"
                  " (proto_version '2', streaming 'on', publication_names '{}')",
                  name_, lsn_text(position), publication));
}

std::optional<std::string> Slot::describe(const std::string& column) {
  const std::vector<Database::Row> rows = sql_.query(
      fmt::format("SELECT {} FROM pg_replication_slots WHERE slot_name = '{}'", column, name_));
  return rows.empty() ? std::nullopt : std::optional(rows[0][0]);
}

// One may have logged its commit just before the slot's position, and still be waiting to show it.
void Slot::await_running_transactions() {
  const std::string locks =
      " FROM pg_locks WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock' AND granted";
  const std::string running = sql_.value("SELECT ARRAY(SELECT transactionid" + locks + ")");
  poll_until([&] {
    return sql_.query("SELECT 1" + locks + " AND transactionid = ANY (" + sql_.quote(running) + ")")
        .empty();
  });
}

}  // namespace memlease::invalidator
