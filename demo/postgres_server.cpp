#include "demo/postgres_server.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "invalidator/postgres/postgres_database.hpp"

namespace memlease::demo {
namespace {

namespace fs = std::filesystem;

fs::path programs() {
  if (const char* given = std::getenv("POSTGRES_BIN")) return given;
  fs::path latest;
  for (const fs::path& version : fs::directory_iterator("/usr/lib/postgresql")) {
    if (fs::exists(version / "bin/postgres")) latest = std::max(latest, version);
  }
  return latest / "bin";
}

}  // namespace

PostgresServer::PostgresServer(const PostgresServer* primary) {
  if (geteuid() == 0) run({"chown", "nobody", folder().path()});
  if (primary != nullptr) {
    run(command("pg_basebackup", {"--write-recovery-conf", "--checkpoint=fast", "--no-sync", "-d",
                                  primary->superuser_login() + " application_name=standby"}));
    start();
    return;
  }
  run(command("initdb", {"--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256",
                         "--encoding=UTF8", "--no-locale", "--no-sync"}));
  start();
  query(fmt::format("CREATE ROLE {} LOGIN REPLICATION PASSWORD '{}'", kLogReader,
                    kLogReaderPassword));
}

std::unique_ptr<invalidator::Database> PostgresServer::connect() const {
  auto database = std::make_unique<invalidator::PostgresDatabase>(
      invalidator::PostgresSettings{.connection = superuser_login()});
  database->query("RESET search_path");
  return database;
}

std::string PostgresServer::login_settings() const {
  return fmt::format("postgresql = 'host=127.0.0.1 port={} user={} dbname=postgres'\n", port(),
                     kLogReader);
}

std::string PostgresServer::numbers(int count) const {
  return fmt::format("generate_series(1, {}) numbers (n)", count);
}

std::unique_ptr<DatabaseServer> PostgresServer::make_replica() {
  return std::make_unique<PostgresServer>(this);
}

void PostgresServer::catch_up_with(DatabaseServer& primary) {
  const std::string question = fmt::format("SELECT pg_last_wal_replay_lsn() >= '{}'",
                                           primary.value("SELECT pg_current_wal_flush_lsn()"));
  if (testing::eventually([&] { return value(question) == "t"; })) return;
  throw std::runtime_error("the standby did not catch up: " + folder().read("log"));
}

void PostgresServer::promote() { query("SELECT pg_promote()"); }

void PostgresServer::stop() { end_by(SIGINT); }

// Unlike SIGKILL, this also ends the children, and gives back the shared memory.
void PostgresServer::crash() { end_by(SIGQUIT); }

std::string PostgresServer::superuser_login() const {
  return fmt::format("host={} port={} user=postgres", folder().path().string(), port());
}

std::vector<std::string> PostgresServer::command(const std::string& program,
                                                 const std::vector<std::string>& arguments) const {
  std::vector<std::string> words{"env", "--chdir", folder().path()};
  if (geteuid() == 0) {  // PostgreSQL refuses to run as root.
    words.insert(words.end(), {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                               "--pdeathsig=QUIT"});
  }
  words.insert(words.end(), {programs() / program, "-D", "data"});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

std::vector<std::string> PostgresServer::server_command() const {
  return command("postgres",
                 {"-k", folder().path(), "-h", "127.0.0.1", "-p", std::to_string(port()),
                  "--wal_level=logical", "--fsync=off", "--shared_buffers=256MB",
                  "--hot_standby_feedback=on", "--wal_retrieve_retry_interval=100"});
}

}  // namespace memlease::demo
