#pragma once

#include "demo/database_server.hpp"

namespace memlease::demo {

// PostgreSQL from the folder $POSTGRES_BIN, or else the latest of Debian's.
class PostgresServer final : public DatabaseServer {
 public:
  // With a `primary`, it is a standby of that, whose application name is "standby".
  explicit PostgresServer(const PostgresServer* primary = nullptr);
  ~PostgresServer() override { PostgresServer::crash(); }

  Product product() const override { return Product::kPostgres; }
  std::unique_ptr<invalidator::Database> connect() const override;
  std::string login_settings() const override;
  std::string numbers(int count) const override;

  std::unique_ptr<DatabaseServer> make_replica() override;
  void catch_up_with(DatabaseServer& primary) override;
  void promote() override;

  void stop() override;
  void crash() override;

 private:
  std::string superuser_login() const;
  std::vector<std::string> command(const std::string& program,
                                   const std::vector<std::string>& arguments) const;
  std::vector<std::string> server_command() const override;
};

}  // namespace memlease::demo
