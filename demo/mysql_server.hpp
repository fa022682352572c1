#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "demo/database_server.hpp"
#include "invalidator/binlog/mysql_database.hpp"

namespace memlease::demo {

// MySQL's mysqld: in the folder $MYSQL_BIN, or else in build/mysql/bin. None if it is not there.
std::optional<std::filesystem::path> find_mysql();

// MariaDB or MySQL.
class MysqlServer final : public DatabaseServer {
 public:
  explicit MysqlServer(Product product = Product::kMariaDb);

  Product product() const override { return product_; }
  invalidator::Login root_login() const;
  std::unique_ptr<invalidator::Database> connect() const override;
  std::string login_settings() const override;
  std::string numbers(int count) const override;

  // Becomes a replica of `primary`, from the first transaction that it lacks.
  void replicate(const DatabaseServer& primary, std::chrono::seconds delay);
  std::unique_ptr<DatabaseServer> make_replica() override;
  void catch_up_with(DatabaseServer& primary) override;
  void promote() override;

  void stop() override;
  void crash() override;

 private:
  bool is_mysql() const { return product_ == Product::kMysql; }
  std::vector<std::string> command(const std::string& program) const;
  std::vector<std::string> server_command() const override;

  Product product_;
};

}  // namespace memlease::demo
