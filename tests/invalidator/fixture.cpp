#include "fixture.hpp"

#include <fmt/core.h>

#include <csignal>
#include <stdexcept>

#include "memlease/connection.hpp"

namespace memlease::invalidator {
namespace {

Connection connect(const testing::Daemon& server) {
  return Connection(Address::parse(server.address()), {.timeout = std::chrono::seconds(30)});
}

}  // namespace

void InvalidatorTest::SetUp() {
  sql("CREATE OR REPLACE DATABASE app");
  sql("USE app");
  sql("CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(300), visits INT DEFAULT 0)");
}

// A clean exit also shows that the sanitizers found nothing.
void InvalidatorTest::TearDown() {
  if (!invalidator_) return;
  if (invalidator_->process().running()) {
    invalidator_->process().signal(SIGTERM);
    EXPECT_EQ(invalidator_->process().wait(), 0);
  }
  EXPECT_THAT(invalidator_->log(),
              ::testing::Not(::testing::HasSubstr(demo::MariaDb::kLogReaderPassword)));
  if (HasFailure()) fmt::print("The invalidator's log:\n{}", invalidator_->log());
}

demo::MariaDb& InvalidatorTest::database() {
  static demo::MariaDb server;
  return server;
}

void InvalidatorTest::restart_database(const std::vector<std::string>& flags) {
  database().stop();
  database().start(flags);
  sql("USE app");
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
  testing::eventually([this] { return !invalidator_->process().running(); });
  invalidator_->process().kill();
  EXPECT_EQ(invalidator_->process().wait(), 1);
  return invalidator_->log();
}

void InvalidatorTest::cache(const Keys& keys) {
  cached_.insert(keys.begin(), keys.end());
  for (const testing::Daemon* server : {&east_, &west_}) {
    Connection connection = connect(*server);
    for (const std::string& key : keys) connection.set(key, {"old"}, {});
  }
}

Keys InvalidatorTest::held_by(const testing::Daemon& server) const {
  Connection connection = connect(server);
  Keys held = cached_;
  std::erase_if(held, [&](const std::string& key) { return !connection.get(key); });
  return held;
}

Keys InvalidatorTest::survivors() {
  invalidator_->catch_up();
  return held_by(east_);
}

std::string InvalidatorTest::metrics_page() const {
  const testing::TempFolder folder;
  const std::string url = fmt::format("http://127.0.0.1:{}/metrics", invalidator_->metrics_port());
  testing::Process({"curl", "--silent", "--noproxy", "*", url}, folder.path() / "page").wait();
  return folder.read("page");
}

double InvalidatorTest::metric(const std::string& name_and_labels) const {
  const std::string page = metrics_page();
  const std::string start = "\nmemlease_invalidator_" + name_and_labels + " ";
  const std::size_t found = page.find(start);
  if (found == std::string::npos) throw std::runtime_error("no" + start + "in:\n" + page);
  return std::stod(page.substr(found + start.size()));
}

double InvalidatorTest::metric(const std::string& name, const testing::Daemon& server) const {
  return metric(fmt::format("{}{{server=\"{}\"}}", name, server.address()));
}

}  // namespace memlease::invalidator
