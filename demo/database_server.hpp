#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "invalidator/database.hpp"
#include "support/process.hpp"
#include "support/temp_folder.hpp"

namespace memlease::demo {

enum class Product { kMariaDb, kMysql, kPostgres };

// Reads "mariadb", "mysql" or "postgresql".
std::optional<Product> parse_product(std::string_view name);

// A database server in a temporary folder, with the settings that the invalidator needs.
//
// Its superuser is reached only by a socket in that folder. Over TCP there is just kLogReader, with
// the grants that the manual lists. Every call throws, with the server's log, if it fails.
class DatabaseServer {
 public:
  static constexpr std::string_view kLogReader = "log_reader";
  static constexpr std::string_view kLogReaderPassword = "reads-the-log";

  // A new server, running.
  static std::unique_ptr<DatabaseServer> make(Product product);

  DatabaseServer();
  virtual ~DatabaseServer() = default;

  virtual Product product() const = 0;
  std::uint16_t port() const { return port_; }
  testing::Process& process() { return *process_; }

  // As the superuser. Thread-safe.
  virtual std::unique_ptr<invalidator::Database> connect() const = 0;

  // On a connection that lasts as long as the server runs.
  std::vector<invalidator::Database::Row> query(const std::string& sql) {
    return root_->query(sql);
  }
  std::string value(const std::string& sql) { return root_->value(sql); }

  // The lines of an [invalidator] table that lead to this server, all but the password.
  virtual std::string login_settings() const = 0;

  // A table for a FROM clause, whose column `n` holds the numbers from 1 to `count`.
  virtual std::string numbers(int count) const = 0;

  // A new server, running, that follows this one.
  virtual std::unique_ptr<DatabaseServer> make_replica() = 0;
  virtual void catch_up_with(DatabaseServer& primary) = 0;
  virtual void promote() = 0;

  void start(const std::vector<std::string>& flags = {});
  virtual void stop() = 0;
  virtual void crash() = 0;

 protected:
  virtual std::vector<std::string> server_command() const = 0;

  // Runs a program to its end.
  void run(const std::vector<std::string>& command) const;
  void end_by(int signal);
  const testing::TempFolder& folder() const { return folder_; }

 private:
  testing::TempFolder folder_;
  std::uint16_t port_;
  std::optional<testing::Process> process_;
  std::unique_ptr<invalidator::Database> root_;
};

}  // namespace memlease::demo
