#include "invalidator/binlog/visibility.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;

constexpr auto kSettleTime = 20ms;
constexpr std::uint64_t kPollsBetweenChecks = 50;

// An xid that is still listed after this long has been used again by a later transaction.
constexpr auto kLongestXaCommit = 2s;

}  // namespace

LogPosition Visibility::snapshot() {
  LogPosition position;
  for (const Database::Row& row : database_.query("SHOW GLOBAL STATUS LIKE 'Binlog_snapshot_%'")) {
    const std::string name = ascii_lower(row[0]);
    if (name == "binlog_snapshot_file") position.file = row[1];
    if (name == "binlog_snapshot_position") position.offset = std::stoull(row[1]);
  }
  if (position.file.empty()) {
    throw DatabaseError(DatabaseError::Kind::kRefusal, "the server keeps no binary log");
  }
  return position;
}

void Visibility::check_log_reaches(const LogPosition& position) {
  for (const Database::Row& row : database_.query("SHOW MASTER STATUS")) {
    const LogPosition end{row[0], std::stoull(row[1])};
    if (end < position) throw LogGap("it was reset, and now ends at " + end.to_string());
  }
}

void Visibility::await_commit(const LogPosition& end) {
  await_snapshot(end);
  if (snapshot_ == end) visible_ = std::max(visible_, end);
}

void Visibility::settle(const LogPosition& position) {
  if (is_known(position)) return;
  await_snapshot(position);
  // Commits become visible in order, so the next move within a file is proof of the one before.
  while (true) {
    std::this_thread::sleep_for(kSettleTime);
    const LogPosition before = std::exchange(snapshot_, snapshot());
    if (snapshot_.file != before.file) continue;
    if (snapshot_ != before || !commit_awaits_replica()) {
      visible_ = std::max(before, position);
      return;
    }
  }
}

void Visibility::await_xa_commit(const LogPosition& end, const std::string& xid) {
  await_snapshot(end);
  const auto deadline = Clock::now() + kLongestXaCommit;
  poll_until([&] { return !is_prepared(xid) || Clock::now() > deadline; });
}

void Visibility::await_snapshot(const LogPosition& position) {
  if (snapshot_ >= position) return;
  std::uint64_t polls = 0;
  poll_until([&] {
    if (++polls % kPollsBetweenChecks == 0) check_log_reaches(position);
    snapshot_ = snapshot();
    return snapshot_ >= position;
  });
}

bool Visibility::commit_awaits_replica() {
  return database_.value("SELECT @@rpl_semi_sync_master_wait_point") == "AFTER_SYNC" &&
         database_.value("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_master_wait_sessions'") != "0";
}

bool Visibility::is_prepared(const std::string& xid) {
  return std::ranges::any_of(database_.query("XA RECOVER"), [&](const Database::Row& row) {
    const std::string& format = row[0];
    const std::size_t global_part = std::stoul(row[1]);
    const std::string& parts = row[3];
    return xid == "X'" + hex(parts.substr(0, global_part)) + "',X'" +
                      hex(parts.substr(global_part)) + "'," + format;
  });
}

}  // namespace memlease::invalidator
