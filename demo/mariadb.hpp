#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "invalidator/database.hpp"
#include "invalidator/position.hpp"
#include "support/process.hpp"
#include "support/temp_folder.hpp"

namespace memlease::demo {

// A MariaDB server in a temporary folder, with the log settings that the invalidator needs.
//
// Its root user is reached only by a socket in that folder. Over TCP there is just kLogReader, with
// the grants that docs/invalidator.md lists.
class MariaDb {
 public:
  static constexpr std::string_view kLogReader = "log_reader";
  static constexpr std::string_view kLogReaderPassword = "reads-the-log";

  // Throws, with the server's log, if it does not start.
  MariaDb();

  std::uint16_t port() const { return port_; }

  invalidator::Login root_login() const;

  // On a connection that lasts as long as the server runs. Not thread-safe.
  std::vector<invalidator::Database::Row> query(std::string_view sql) { return root_->query(sql); }
  invalidator::LogPosition log_end();

  void stop();
  void crash();
  void start(const std::vector<std::string>& flags = {});

  // Becomes a replica of `primary`, from its first transaction or from where it left off.
  void replicate(const MariaDb& primary, std::chrono::seconds delay);
  void catch_up_with(MariaDb& primary);

 private:
  std::vector<std::string> command(const std::string& program) const;

  testing::TempFolder folder_;
  std::uint16_t port_;
  std::optional<testing::Process> process_;
  std::optional<invalidator::Database> root_;
};

}  // namespace memlease::demo
