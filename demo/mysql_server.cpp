#include "demo/mysql_server.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

namespace memlease::demo {
namespace {

namespace fs = std::filesystem;

// Only root has /usr/sbin in its PATH.
std::string find_mariadb() {
  return fs::exists("/usr/sbin/mariadbd") ? "/usr/sbin/mariadbd" : "mariadbd";
}

}  // namespace

std::optional<fs::path> find_mysql() {
  const char* given = std::getenv("MYSQL_BIN");
  const fs::path builds = testing::built_program("").parent_path().parent_path().parent_path();
  const fs::path program = (given != nullptr ? given : builds / "mysql/bin") / "mysqld";
  return fs::exists(program) ? std::optional(program) : std::nullopt;
}

MysqlServer::MysqlServer(Product product) : product_(product) {
  std::vector<std::string> install =
      command(is_mysql() ? find_mysql().value().string() : "mariadb-install-db");
  if (is_mysql()) {
    install.emplace_back("--initialize-insecure");
  } else {
    install.insert(install.end(), {"--auth-root-authentication-method=normal", "--skip-test-db"});
  }
  run(install);
  const auto users = folder().write(
      "users.sql",
      fmt::format("SET sql_log_bin = 0;\n{0}"
                  "CREATE USER {1}@'127.0.0.1' IDENTIFIED BY '{2}';\n"
                  "GRANT REPLICATION SLAVE, {3}, REFERENCES ON *.* TO {1}@'127.0.0.1';\n",
                  is_mysql() ? ""
                             : "DELETE FROM mysql.global_priv WHERE host <> 'localhost';\n"
                               "FLUSH PRIVILEGES;\n",
                  kLogReader, kLogReaderPassword,
                  is_mysql() ? "REPLICATION CLIENT" : "BINLOG MONITOR, SLAVE MONITOR"));
  start({"--init-file=" + users.string()});
}

invalidator::Login MysqlServer::root_login() const {
  return {.socket = folder().path() / "socket", .user = "root"};
}

std::unique_ptr<invalidator::Database> MysqlServer::connect() const {
  return std::make_unique<invalidator::MysqlDatabase>(root_login());
}

std::string MysqlServer::login_settings() const {
  return fmt::format("port = {}\nuser = '{}'\n", port(), kLogReader);
}

std::string MysqlServer::numbers(int count) const {
  if (!is_mysql()) return fmt::format("(SELECT seq AS n FROM mysql.seq_1_to_{}) numbers", count);
  return fmt::format(
      "(WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < {})"
      " SELECT n FROM up) numbers",
      count);
}

void MysqlServer::replicate(const DatabaseServer& primary, std::chrono::seconds delay) {
  query("STOP REPLICA");
  query(
      fmt::format("CHANGE {0} TO {1}_host = '127.0.0.1', {1}_port = {2}, {1}_user = '{3}',"
                  " {1}_password = '{4}', {1}_delay = {5}, {6}",
                  is_mysql() ? "REPLICATION SOURCE" : "MASTER", is_mysql() ? "source" : "master",
                  primary.port(), kLogReader, kLogReaderPassword, delay.count(),
                  is_mysql() ? "source_auto_position = 1, get_source_public_key = 1"
                             : "master_use_gtid = slave_pos"));
  query("START REPLICA");
}

std::unique_ptr<DatabaseServer> MysqlServer::make_replica() {
  auto replica = std::make_unique<MysqlServer>(product_);
  replica->replicate(*this, {});
  return replica;
}

void MysqlServer::catch_up_with(DatabaseServer& primary) {
  const std::string target =
      primary.value(is_mysql() ? "SELECT @@gtid_executed" : "SELECT @@gtid_binlog_pos");
  const char* wait = is_mysql() ? "WAIT_FOR_EXECUTED_GTID_SET" : "MASTER_GTID_WAIT";
  if (value(fmt::format("SELECT {}('{}', 15)", wait, target)) != "0") {
    throw std::runtime_error("the replica did not catch up: " + folder().read("log"));
  }
}

void MysqlServer::promote() {
  query("STOP REPLICA");
  query("RESET REPLICA ALL");
}

void MysqlServer::stop() { end_by(SIGTERM); }
void MysqlServer::crash() { end_by(SIGKILL); }

std::vector<std::string> MysqlServer::command(const std::string& program) const {
  std::vector<std::string> words{
      program,
      "--no-defaults",
      "--datadir=" + (folder().path() / "data").string(),
      "--tmpdir=" + folder().path().string(),
      "--skip-name-resolve",
      "--innodb-buffer-pool-size=256M",
      is_mysql() ? "--innodb-redo-log-capacity=64M" : "--innodb-log-file-size=64M",
      "--innodb-flush-log-at-trx-commit=2",
      "--innodb-use-native-aio=0"};
  if (geteuid() == 0) words.emplace_back("--user=root");
  return words;
}

std::vector<std::string> MysqlServer::server_command() const {
  std::vector<std::string> words =
      command(is_mysql() ? find_mysql().value().string() : find_mariadb());
  words.insert(words.end(),
               {"--socket=" + root_login().socket, "--bind-address=127.0.0.1",
                fmt::format("--port={}", port()), fmt::format("--server-id={}", port()),
                "--max-connections=300", "--log-bin=binlog", "--relay-log=relay", "--sync-binlog=0",
                "--binlog-row-metadata=FULL"});
  if (is_mysql()) {
    words.insert(words.end(), {"--mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON",
                               "--cte-max-recursion-depth=10000000", "--secure-file-priv="});
  } else {
    words.insert(words.end(), {"--binlog-format=ROW", "--log-slave-updates"});
  }
  return words;
}

}  // namespace memlease::demo
