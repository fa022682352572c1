#include "fixture.hpp"

#include <fmt/core.h>

#include <csignal>
#include <thread>
#include <utility>

#include "memlease/connection.hpp"

namespace memlease::invalidator {
namespace {

std::unique_ptr<demo::DatabaseServer> shared_server;
bool has_flags = false;
bool is_spoilt = false;

Connection connect_to(const testing::Daemon& server) {
  return Connection(Address::parse(server.address()), {.timeout = 30s});
}

std::string use_app() {
  return InvalidatorTest::product == Product::kPostgres ? "SET search_path = app" : "USE app";
}

}  // namespace

void InvalidatorTest::SetUp() {
  if (std::exchange(is_spoilt, false)) shared_server.reset();
  if (!shared_server) {
    shared_server = demo::DatabaseServer::make(product);
  } else if (has_flags || !database().process().running()) {
    database().stop();
    database().start();
  }
  has_flags = false;
  make_schema();
}

// A clean exit also shows that the sanitizers found nothing.
void InvalidatorTest::TearDown() {
  if (!invalidator_) return;
  if (invalidator_->process().running()) {
    invalidator_->process().signal(SIGTERM);
    EXPECT_EQ(invalidator_->process().wait(), 0);
  }
  EXPECT_THAT(invalidator_->log(), AllOf(Not(HasSubstr(demo::DatabaseServer::kLogReaderPassword)),
                                         Not(HasSubstr("Sanitizer"))));
  if (HasFailure()) fmt::print("The invalidator's log:\n{}", invalidator_->log());
}

void InvalidatorTest::make_schema() {
  if (is(Product::kPostgres)) {
    sql("DROP PUBLICATION IF EXISTS memlease; DROP SCHEMA IF EXISTS app CASCADE");
    sql("CREATE PUBLICATION memlease FOR ALL TABLES");
  } else {
    sql("DROP SCHEMA IF EXISTS app");
  }
  sql("CREATE SCHEMA app");
  sql(use_app());
  sql("CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(300), visits INT DEFAULT 0)");
  if (is(Product::kPostgres)) sql("ALTER TABLE users REPLICA IDENTITY FULL");
}

demo::DatabaseServer& InvalidatorTest::database() { return *shared_server; }

std::unique_ptr<Database> InvalidatorTest::connect() {
  std::unique_ptr<Database> connection = database().connect();
  connection->query(use_app());
  return connection;
}

void InvalidatorTest::restart_database(const std::vector<std::string>& flags) {
  database().stop();
  start_database(flags);
}

void InvalidatorTest::start_database(const std::vector<std::string>& flags) {
  has_flags = !flags.empty();
  database().start(flags);
  sql(use_app());
}

void InvalidatorTest::discard_database_afterwards() { is_spoilt = true; }

void InvalidatorTest::add_users(int count) {
  sql("INSERT INTO users (id) SELECT n FROM " + database().numbers(count));
}

std::unique_ptr<demo::DatabaseServer> InvalidatorTest::make_replica() {
  if (!is(Product::kPostgres)) {
    const bool has_new_name = is(Product::kMysql) && database().value("SELECT VERSION()") > "8.1";
    sql(has_new_name ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER");
    make_schema();
  }
  std::unique_ptr<demo::DatabaseServer> replica = database().make_replica();
  replica->catch_up_with(database());
  return replica;
}

void InvalidatorTest::configure(const std::string& settings) {
  const std::string pools = fmt::format(
      "[clusters.east]\nservers = ['{}']\n[clusters.west]\nservers = ['{}']\n"
      "[connection]\ntimeout_ms = 20000\n[client]\nretry_interval_ms = 50\n{}\n",
      east_.address(), west_.address(), client_options_);
  invalidator_.emplace(database(), pools, settings);
}

void InvalidatorTest::start(const std::string& settings) {
  configure(settings);
  invalidator_->start();
}

std::string InvalidatorTest::refusal(const std::string& settings) {
  configure(settings);
  invalidator_->launch();
  EXPECT_EQ(exit_code(), 1);
  return invalidator_->log();
}

int InvalidatorTest::exit_code() {
  eventually([this] { return !invalidator_->process().running(); });
  invalidator_->process().kill();
  return invalidator_->process().wait();
}

bool InvalidatorTest::turns_unhealthy(const std::string& text) const {
  return eventually([&] {
    std::this_thread::sleep_for(50ms);
    return invalidator_->page("/healthz").find(text) != std::string::npos;
  });
}

bool InvalidatorTest::logs(const std::string& text) const {
  return eventually([&] { return invalidator_->log().find(text) != std::string::npos; });
}

void InvalidatorTest::cache(const Keys& keys) {
  cached_.insert(keys.begin(), keys.end());
  for (const testing::Daemon* server : {&east_, &west_}) {
    Connection connection = connect_to(*server);
    for (const std::string& key : keys) connection.set(key, {"old"}, {});
  }
}

Keys InvalidatorTest::held_by(const testing::Daemon& server) const {
  Connection connection = connect_to(server);
  Keys held = cached_;
  std::erase_if(held, [&](const std::string& key) { return !connection.get(key); });
  return held;
}

Keys InvalidatorTest::survivors() {
  invalidator_->catch_up();
  Keys held = held_by(east_);
  EXPECT_EQ(held_by(west_), held);
  return held;
}

Keys InvalidatorTest::left_after(const std::string& statement, const Keys& keys) {
  cache(keys);
  sql(statement);
  Keys left = survivors();
  std::erase_if(left, [&](const std::string& key) { return !keys.contains(key); });
  return left;
}

double InvalidatorTest::metric(const std::string& name, const testing::Daemon& server) const {
  return metric(fmt::format("{}{{server=\"{}\"}}", name, server.address()));
}

double InvalidatorTest::clearings(const std::string& cause) const {
  return metric("keyless_changes_total{cause=\"" + cause + "\"}");
}

}  // namespace memlease::invalidator
