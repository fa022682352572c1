#include "demo/mariadb.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "support/ports.hpp"

namespace memlease::demo {
namespace {

using invalidator::Database;

// Only root has /usr/sbin in its PATH.
std::string server_program() {
  return std::filesystem::exists("/usr/sbin/mariadbd") ? "/usr/sbin/mariadbd" : "mariadbd";
}

}  // namespace

MariaDb::MariaDb() : port_(testing::free_port()) {
  std::vector<std::string> install = command("mariadb-install-db");
  install.insert(install.end(), {"--auth-root-authentication-method=normal", "--skip-test-db"});
  if (testing::Process(install, folder_.path() / "log").wait() != 0) {
    throw std::runtime_error("mariadb-install-db (of the package mariadb-server) failed: " +
                             folder_.read("log"));
  }
  const auto users = folder_.write(
      "users.sql",
      fmt::format("SET sql_log_bin = 0;\n"
                  "DELETE FROM mysql.global_priv WHERE host <> 'localhost';\n"
                  "FLUSH PRIVILEGES;\n"
                  "GRANT REPLICATION SLAVE, BINLOG MONITOR, SLAVE MONITOR, REFERENCES ON *.*"
                  " TO {}@'127.0.0.1' IDENTIFIED BY '{}';\n",
                  kLogReader, kLogReaderPassword));
  start({"--init-file=" + users.string()});
}

invalidator::Login MariaDb::root_login() const {
  return {.socket = folder_.path() / "socket", .user = "root"};
}

invalidator::LogPosition MariaDb::log_end() {
  const Database::Row status = query("SHOW MASTER STATUS").at(0);
  return {status[0], std::stoull(status[1])};
}

void MariaDb::stop() {
  root_.reset();
  process_->signal(SIGTERM);
  process_->wait();
}

void MariaDb::crash() {
  root_.reset();
  process_->kill();
}

void MariaDb::start(const std::vector<std::string>& flags) {
  std::vector<std::string> server = command(server_program());
  server.insert(server.end(),
                {"--socket=" + root_login().socket, "--bind-address=127.0.0.1",
                 fmt::format("--port={}", port_), fmt::format("--server-id={}", port_),
                 "--max-connections=300", "--log-bin=binlog", "--relay-log=relay",
                 "--binlog-format=ROW", "--binlog-row-metadata=FULL", "--log-slave-updates"});
  server.insert(server.end(), flags.begin(), flags.end());
  process_.emplace(server, folder_.path() / "log");
  testing::eventually([this] {
    try {
      root_.emplace(root_login());
      return true;
    } catch (const invalidator::DatabaseError&) {
      return !process_->running();
    }
  });
  if (!root_) throw std::runtime_error("mariadbd did not start: " + folder_.read("log"));
}

void MariaDb::replicate(const MariaDb& primary, std::chrono::seconds delay) {
  query("STOP SLAVE");
  query(fmt::format(
      "CHANGE MASTER TO master_host = '127.0.0.1', master_port = {}, master_user = '{}',"
      " master_password = '{}', master_use_gtid = slave_pos, master_delay = {}",
      primary.port(), kLogReader, kLogReaderPassword, delay.count()));
  query("START SLAVE");
}

void MariaDb::catch_up_with(MariaDb& primary) {
  const std::string target = primary.root_->value("SELECT @@gtid_binlog_pos");
  if (root_->value("SELECT MASTER_GTID_WAIT(" + root_->quote(target) + ", 15)") != "0") {
    throw std::runtime_error("the replica did not catch up: " + folder_.read("log"));
  }
}

std::vector<std::string> MariaDb::command(const std::string& program) const {
  std::vector<std::string> words{program,
                                 "--no-defaults",
                                 "--datadir=" + (folder_.path() / "data").string(),
                                 "--tmpdir=" + folder_.path().string(),
                                 "--skip-name-resolve",
                                 "--innodb-buffer-pool-size=64M",
                                 "--innodb-log-file-size=16M",
                                 "--innodb-flush-log-at-trx-commit=2",
                                 "--innodb-use-native-aio=0"};
  if (geteuid() == 0) words.emplace_back("--user=root");
  return words;
}

}  // namespace memlease::demo
