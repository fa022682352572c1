#include "demo/database_server.hpp"

#include <stdexcept>

#include "demo/mysql_server.hpp"
#include "demo/postgres_server.hpp"
#include "support/ports.hpp"

namespace memlease::demo {

std::optional<Product> parse_product(std::string_view name) {
  if (name == "mariadb") return Product::kMariaDb;
  if (name == "mysql") return Product::kMysql;
  if (name == "postgresql") return Product::kPostgres;
  return std::nullopt;
}

std::unique_ptr<DatabaseServer> DatabaseServer::make(Product product) {
  if (product == Product::kPostgres) return std::make_unique<PostgresServer>();
  return std::make_unique<MysqlServer>(product);
}

DatabaseServer::DatabaseServer() : port_(testing::free_port()) {}

void DatabaseServer::start(const std::vector<std::string>& flags) {
  std::vector<std::string> command = server_command();
  command.insert(command.end(), flags.begin(), flags.end());
  process_.emplace(command, folder_.path() / "log");
  testing::eventually(
      [this] {
        try {
          root_ = connect();
          return true;
        } catch (const invalidator::DatabaseError&) {
          return !process_->running();
        }
      },
      std::chrono::minutes(2));
  if (!root_) throw std::runtime_error("the database did not start: " + folder_.read("log"));
}

void DatabaseServer::run(const std::vector<std::string>& command) const {
  if (testing::Process(command, folder_.path() / "log").wait() == 0) return;
  throw std::runtime_error(command.front() + " failed: " + folder_.read("log"));
}

void DatabaseServer::end_by(int signal) {
  root_.reset();
  if (!process_) return;
  process_->signal(signal);
  process_->wait();
}

}  // namespace memlease::demo
