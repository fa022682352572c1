// How the invalidator starts, waits and recovers.

#include <fmt/core.h>

#include <array>
#include <future>
#include <thread>

#include "fixture.hpp"
#include "memlease/client.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::testing::AllOf;
using testing::eventually;
using ::testing::HasSubstr;
using ::testing::Not;
using Start = InvalidatorTest;
using Recovery = InvalidatorTest;

TEST_F(Start, NamesEverySettingThatIsWrong) {
  restart_database({"--binlog-format=MIXED", "--binlog-row-image=MINIMAL", "--binlog-ignore-db=app",
                    "--binlog-row-metadata=NO_LOG", "--skip-log-slave-updates"});
  sql("CHANGE MASTER TO master_host = '127.0.0.1'");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("binlog_format is MIXED, and must be ROW"),
                               HasSubstr("binlog_row_image is MINIMAL"),
                               HasSubstr("binlog_row_metadata is NO_LOG"),
                               HasSubstr("log_slave_updates must be ON"),
                               HasSubstr("keeps app.users out of the log")));
  sql("RESET SLAVE ALL");
  restart_database();
}

TEST_F(Start, NamesRulesThatCannotWork) {
  sql("CREATE TABLE odd (weight FLOAT, token UUID)");
  sql("CREATE VIEW names AS SELECT name FROM users");
  sql("SET GLOBAL mysql56_temporal_format = OFF");
  sql("CREATE TABLE old (id INT, seen DATETIME(3))");
  sql("SET GLOBAL mysql56_temporal_format = ON");
  EXPECT_THAT(
      refusal("rules = [{table = 'app.odd', keys = ['{typo}', '{weight}', '{token}']},"
              "{table = 'app.names', keys = ['k']}, {table = 'app.old', keys = ['k']}]"),
      AllOf(HasSubstr("column typo of app.odd does not exist"),
            HasSubstr("weight of app.odd is float"), HasSubstr("write {token:uuid}"),
            HasSubstr("app.names is a view"), HasSubstr("seen of app.old has an old format")));
}

TEST_F(Start, NeedsItsGrantAndTheTlsThatItAskedFor) {
  const std::string user = fmt::format("{}@'127.0.0.1'", demo::MariaDb::kLogReader);
  sql("REVOKE REPLICATION SLAVE ON *.* FROM " + user);
  EXPECT_THAT(refusal(), HasSubstr("REPLICATION SLAVE"));
  sql("GRANT REPLICATION SLAVE ON *.* TO " + user);
  EXPECT_THAT(refusal("tls = true\n"s + kUserRules), HasSubstr("SSL"));
}

TEST_F(Start, NamesCascadesAndMissingTables) {
  sql("CREATE TABLE orders (id INT, buyer INT, seller INT,"
      " CONSTRAINT follows FOREIGN KEY (buyer) REFERENCES users (id) ON DELETE CASCADE,"
      " CONSTRAINT forbids FOREIGN KEY (seller) REFERENCES users (id))");
  start("rules = [{table = 'app.orders', keys = ['{id}']}, {table = \"app.it's\", keys = ['k']}]");
  EXPECT_THAT(invalidator_->log(),
              AllOf(HasSubstr("foreign key follows (ON DELETE CASCADE"), Not(HasSubstr("forbids")),
                    HasSubstr("app.it's does not exist")));
  EXPECT_EQ(metric("cascades"), 1);

  const testing::TempFolder folder;
  testing::Process check(
      {"sh", "-c", "promtool check metrics < \"$0\"", folder.write("page", metrics_page())});
  EXPECT_EQ(check.wait(), 0);
}

// With no replica to acknowledge it, a commit stays in the log, unseen, until release().
class SemiSync : public InvalidatorTest {
 protected:
  void commit_unseen(const std::string& change) {
    sql("SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC,"
        " GLOBAL rpl_semi_sync_master_timeout = 15000, GLOBAL rpl_semi_sync_master_enabled = ON");
    writer_ = std::async(std::launch::async,
                         [change] { Database(database().root_login()).query(change); });
    ASSERT_TRUE(eventually([this] { return metric("rows_total") > 0; }));
  }

  void expect_delete_only_after_release() {
    std::this_thread::sleep_for(300ms);
    EXPECT_EQ(database().query("SELECT * FROM users").size(), 0);
    EXPECT_EQ(held_by(east_), Keys{"user:1"});
    sql("SET GLOBAL rpl_semi_sync_master_enabled = OFF");
    writer_.get();
    EXPECT_EQ(survivors(), Keys{});
  }

 private:
  std::future<void> writer_;
};

TEST_F(SemiSync, ADeleteWaitsUntilItsCommitIsVisible) {
  start();
  cache({"user:1"});
  commit_unseen("INSERT INTO app.users (id) VALUES (1)");
  expect_delete_only_after_release();
}

// The rotation moves the server's snapshot position past the waiting commit.
TEST_F(SemiSync, ADeleteWaitsEvenIfItsCommitRotatesTheLog) {
  sql("ALTER TABLE users ADD padding TEXT");
  start();
  cache({"user:1"});
  sql("SET GLOBAL max_binlog_size = 4096");
  commit_unseen("INSERT INTO app.users (id, padding) VALUES (1, REPEAT('x', 5000))");
  expect_delete_only_after_release();
  sql("SET GLOBAL max_binlog_size = DEFAULT");
}

// Each row is written once while it is being read, so one delete that came too soon would stay.
TEST_F(InvalidatorTest, LeavesNothingStaleWhenReadersRaceWithCommits) {
  constexpr int kWriters = 3;
  constexpr int kRows = 900;
  sql(fmt::format("INSERT INTO users (id) SELECT seq FROM seq_1_to_{}", kRows));
  sql("SET GLOBAL max_binlog_size = 16384");
  start();
  Config config = Config::for_servers({Address::parse(east_.address())});
  config.connection.timeout = 20s;
  Client client(config);
  const auto read = [&](Database& reader, int id) {
    return client.get_or_fill(fmt::format("user:{}", id), 1h, [&]() -> Value {
      return reader.value(fmt::format("SELECT visits FROM app.users WHERE id = {}", id));
    });
  };
  const auto write_and_read = [&](int first) {
    Database writer(database().root_login());
    Database reader(database().root_login());
    for (int id = first; id <= kRows; id += kWriters) {
      const std::string xid = fmt::format(" '{}'", id);
      const bool xa = id % 2 == 0;
      writer.query(xa ? "XA START" + xid : "BEGIN");
      writer.query(fmt::format("UPDATE app.users SET visits = 1 WHERE id = {}", id));
      if (xa) writer.query("XA END" + xid);
      if (xa) writer.query("XA PREPARE" + xid);
      auto commit =
          std::async(std::launch::async, [&] { writer.query(xa ? "XA COMMIT" + xid : "COMMIT"); });
      while (commit.wait_for(0s) != std::future_status::ready) read(reader, id);
      commit.get();
    }
  };
  std::array<std::future<void>, kWriters> writers;
  for (int i = 0; i < kWriters; ++i) {
    writers.at(i) = std::async(std::launch::async, write_and_read, i + 1);
  }
  for (std::future<void>& writer : writers) writer.get();
  sql("SET GLOBAL max_binlog_size = DEFAULT");

  invalidator_->catch_up();
  Database reader(database().root_login());
  for (int id = 1; id <= kRows; ++id) EXPECT_EQ(read(reader, id), "1") << id;
  EXPECT_THAT(invalidator_->log(), Not(HasSubstr("clearing")));
}

TEST_F(Recovery, AKillRepeatsWhatWasNotAcknowledged) {
  start();
  cache({"user:1", "user:2", "user:3"});
  west_.process().freeze();
  sql("INSERT INTO users (id) VALUES (1)");
  ASSERT_TRUE(eventually([this] { return !held_by(east_).contains("user:1"); }));
  std::this_thread::sleep_for(600ms);  // Long enough to save a position.
  EXPECT_FALSE(invalidator_->has_caught_up());
  invalidator_->process().kill();
  west_.restart();  // So that the delete in its socket is lost.
  cache({"user:1", "user:2", "user:3"});
  sql("INSERT INTO users (id) VALUES (2)");

  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"user:3"});
  EXPECT_EQ(held_by(west_), Keys{"user:3"});
}

TEST_F(Recovery, KillsAmidWritesSkipNothing) {
  constexpr int kRows = 600;
  start();
  Keys keys{"user:0"};
  for (int id = 1; id <= kRows; ++id) keys.insert(fmt::format("user:{}", id));
  cache(keys);
  for (int id = 1; id <= kRows; ++id, std::this_thread::sleep_for(2ms)) {
    sql(fmt::format("INSERT INTO users (id) VALUES ({})", id));
    if (id % 140 == 0) invalidator_->launch();  // Kills the one that runs.
  }
  EXPECT_EQ(survivors(), Keys{"user:0"});
  EXPECT_EQ(held_by(west_), Keys{"user:0"});
}

TEST_F(Recovery, OutlastsADatabaseRestartAndACrash) {
  start();
  cache({"user:1", "user:2", "user:3"});
  restart_database();
  sql("INSERT INTO users (id) VALUES (1)");
  EXPECT_EQ(survivors(), (Keys{"user:2", "user:3"}));

  database().crash();
  EXPECT_TRUE(eventually([this] { return metric("connected") == 0 && metric("lag_seconds") > 1; }));
  database().start();
  sql("INSERT INTO app.users (id) VALUES (2)");
  EXPECT_EQ(survivors(), Keys{"user:3"});
  EXPECT_TRUE(eventually([this] { return metric("connected") == 1 && metric("lag_seconds") < 1; }));
}

TEST_F(Recovery, WaitsAtStartForTheDatabase) {
  configure();
  database().stop();
  invalidator_->launch();
  EXPECT_TRUE(eventually([this] {
    return invalidator_->log().find("waiting for the database") != std::string::npos;
  }));
  database().start();
  invalidator_->catch_up();
}

TEST_F(Recovery, AServerThatIsDownHoldsUpNoOtherAndGetsItsBacklog) {
  start();
  cache({"user:1", "user:2"});
  east_.kill();
  sql("INSERT INTO users (id) VALUES (1), (2)");
  EXPECT_TRUE(eventually([this] { return held_by(west_).empty(); }));
  EXPECT_TRUE(eventually([this] { return metric("server_up", east_) == 0; }));
  EXPECT_EQ(metric("backlog", east_), 2);
  EXPECT_GT(metric("backlog_age_seconds", east_), 0);

  invalidator_->process().freeze();  // The server returns with its contents, as after a partition.
  east_.restart();
  cache({"user:1", "user:2", "user:3"});
  invalidator_->process().thaw();
  EXPECT_EQ(survivors(), Keys{"user:3"});
  EXPECT_EQ(metric("backlog", east_), 0);
}

TEST_F(Recovery, ABacklogThatOverflowsBecomesAFlush) {
  client_options_ = "max_backlog = 100";
  start();
  cache({"user:5000", "other"});
  east_.kill();
  sql("INSERT INTO users (id) SELECT seq FROM seq_1_to_5000");
  EXPECT_TRUE(eventually([this] { return held_by(west_) == Keys{"other"}; }));
  EXPECT_TRUE(eventually([this] { return metric("backlog", east_) <= 101; }));

  invalidator_->process().freeze();
  east_.restart();
  cache({"user:1", "other"});
  invalidator_->process().thaw();
  EXPECT_EQ(survivors(), Keys{});
  EXPECT_EQ(held_by(west_), (Keys{"user:1", "other"}));
}

TEST_F(Recovery, APurgedLogClearsEveryMappedTable) {
  start();
  invalidator_->process().kill();
  cache({"user:1", "other"});
  sql("INSERT INTO users (id) VALUES (1)");
  sql("FLUSH BINARY LOGS");
  ASSERT_TRUE(eventually([] {  // A file stays until its commits are on disk and nobody reads it.
    sql("PURGE BINARY LOGS TO '" + database().log_end().file + "'");
    return database().query("SHOW BINARY LOGS").size() == 1;
  }));
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(), HasSubstr("is lost"));
  EXPECT_EQ(metric("keyless_changes_total{cause=\"log_gap\"}"), 1);

  cache({"user:2", "user:3"});
  sql("INSERT INTO users (id) VALUES (2)");
  EXPECT_EQ(survivors(), (Keys{"user:3", "other"}));
}

// After a failover the saved position may well exist, but in another server's log.
TEST_F(Recovery, AnotherServersLogIsNotTakenForTheSame) {
  sql("RESET MASTER");
  start();
  sql("INSERT INTO users (id) VALUES (1)");
  invalidator_->catch_up();
  invalidator_->process().kill();
  cache({"user:2", "other"});
  restart_database({"--server-id=1"});
  sql("RESET MASTER");
  sql("INSERT INTO users (id) VALUES (2)");
  sql("INSERT INTO users (id) VALUES (3)");
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(), HasSubstr("another file of the same name"));
}

TEST_F(Recovery, ALogThatIsResetUnderItIsAGap) {
  sql("RESET MASTER");
  start();
  sql("INSERT INTO users (id) SELECT seq FROM seq_10_to_900");
  invalidator_->catch_up();
  for (const int rows : {1, 5000}) {  // The new log ends before the old position, then after it.
    cache({"user:1", "other"});
    sql("RESET MASTER");
    sql(fmt::format("REPLACE INTO users (id, visits) SELECT seq, {0} FROM seq_1_to_{0}", rows));
    EXPECT_EQ(survivors(), Keys{"other"}) << rows;
  }
  EXPECT_EQ(metric("keyless_changes_total{cause=\"log_gap\"}"), 2);
}

}  // namespace
}  // namespace memlease::invalidator
