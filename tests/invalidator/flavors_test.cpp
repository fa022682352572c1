// What is particular to MariaDB, or to MySQL.

#include <future>
#include <thread>

#include "binlog_fixture.hpp"

namespace memlease::invalidator {
namespace {

using MariaDb = Binlog;
using Mysql = Binlog;

TEST_F(MariaDb, NamesRulesThatCannotWork) {
  sql("CREATE TABLE odd (weight FLOAT, token UUID)");
  sql("CREATE TABLE versioned (id INT, s BIGINT UNSIGNED AS ROW START, e BIGINT UNSIGNED AS ROW "
      "END,"
      " PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING");
  sql("SET GLOBAL mysql56_temporal_format = OFF");
  sql("CREATE TABLE old (id INT, seen DATETIME(3))");
  sql("SET GLOBAL mysql56_temporal_format = ON");
  EXPECT_THAT(
      refusal("rules = [{table = 'app.odd', keys = ['k{weight}', 'k{token}']},"
              "{table = 'app.versioned', keys = ['k']}, {table = 'app.old', keys = ['k']}]"),
      AllOf(HasSubstr("app.versioned is versioned by transaction id"),
            HasSubstr("weight of app.odd is float"), HasSubstr("write {token:uuid}"),
            HasSubstr("seen of app.old has an old format")));
}

TEST_F(MariaDb, ACascadeFromAVersionedTableIsFollowed) {
  add_users(2);
  sql("ALTER TABLE users ADD SYSTEM VERSIONING");
  sql("CREATE TABLE orders (buyer INT REFERENCES users (id) ON DELETE CASCADE)");
  sql("INSERT INTO orders VALUES (1), (2)");
  start("rules = [{table = 'app.orders', keys = ['of:{buyer}']}]");
  EXPECT_EQ(left_after("UPDATE users SET visits = 1", {"of:1"}), Keys{"of:1"});
  EXPECT_EQ(left_after("DELETE FROM users WHERE id = 1", {"of:1", "of:2"}), Keys{"of:2"});
  EXPECT_EQ(database().value("SELECT COUNT(*) FROM orders"), "1");
}

TEST_F(MariaDb, ResumesFromAStateFileOfTheFirstFormat) {
  configure();
  const Database::Row end = database().query("SHOW MASTER STATUS").at(0);
  invalidator_->folder().write(
      "state", fmt::format("memlease-invalidator-1\n\"{0}\" {1} 0\n\"{0}\" {1}\n", end[0], end[1]));
  cache({"user:1", "user:2"});
  add_users(1);
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"user:2"});
}

// The rotation moves the server's snapshot position past the waiting commit.
TEST_F(MariaDb, ADeleteWaitsEvenIfItsHeldCommitRotatesTheLog) {
  sql("ALTER TABLE users ADD padding TEXT");
  start();
  cache({"user:1"});
  sql("SET GLOBAL max_binlog_size = 4096, GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC,"
      " GLOBAL rpl_semi_sync_master_timeout = 15000, GLOBAL rpl_semi_sync_master_enabled = ON");
  auto commit = std::async(std::launch::async, [] {
    connect()->query("INSERT INTO users (id, padding) VALUES (1, REPEAT('x', 5000))");
  });
  ASSERT_TRUE(eventually([this] { return metric("rows_total") > 0; }));
  std::this_thread::sleep_for(300ms);
  EXPECT_EQ(database().query("SELECT * FROM users").size(), 0);
  EXPECT_EQ(held_by(east_), Keys{"user:1"});
  sql("SET GLOBAL rpl_semi_sync_master_enabled = OFF");
  commit.get();
  EXPECT_EQ(survivors(), Keys{});
  sql("SET GLOBAL max_binlog_size = DEFAULT");
}

// After a failover the saved position may well exist, but in another server's log.
TEST_F(MariaDb, AnotherServersLogIsNotTakenForTheSame) {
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

TEST_F(MariaDb, ALogThatIsResetUnderItIsAGap) {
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
  EXPECT_EQ(clearings("log_gap"), 3);
}

TEST_F(Mysql, NeedsGtids) {
  restart_database({"--gtid-mode=OFF"});
  EXPECT_THAT(refusal(), HasSubstr("gtid_mode is OFF, and must be ON"));
}

TEST_F(Mysql, ReadsPartialJsonUpdatesAndLargeCompressedTransactions) {
  sql("ALTER TABLE users ADD doc JSON FIRST, ADD more JSON,"
      " ADD INDEX ((CAST(more -> '$' AS UNSIGNED ARRAY)))");
  add_users(30000);
  sql("UPDATE users SET doc = JSON_OBJECT('a', 1, 'b', REPEAT('x', 100)), name = id");
  start();
  cache({"user:1", "name:1", "name:ann", "user:2", "user:30000", "user:30001"});
  sql_with("binlog_row_value_options = PARTIAL_JSON",
           "UPDATE users SET doc = JSON_SET(doc, '$.a', 2), name = 'ann' WHERE id = 1");
  EXPECT_EQ(survivors(), (Keys{"user:2", "user:30000", "user:30001"}));
  sql_with("binlog_row_value_options = PARTIAL_JSON, binlog_transaction_compression = ON",
           "UPDATE users SET doc = JSON_SET(doc, '$.a', 3)");
  EXPECT_EQ(survivors(), Keys{"user:30001"});
}

TEST_F(Mysql, ResumesAfterTaggedGtids) {
  if (database().value("SELECT VERSION()") < "8.3") GTEST_SKIP() << "tags came with 8.3";
  start();
  cache({"user:1", "user:2"});
  sql_with("gtid_next = 'AUTOMATIC:Batch_1'", "INSERT INTO users (id) VALUES (1)");
  sql_with("gtid_next = 'ffeeddcc-bbaa-9988-7766-554433221100:far:9000000000'",
           "INSERT INTO users (id) VALUES (3)");
  EXPECT_EQ(survivors(), Keys{"user:2"});
  invalidator_->process().kill();
  cache({"user:1", "user:3"});
  sql_with("gtid_next = 'AUTOMATIC:batch_1'", "INSERT INTO users (id) VALUES (2)");
  invalidator_->launch();
  EXPECT_EQ(survivors(), (Keys{"user:1", "user:3"}));
}

TEST_F(Mysql, ReadsPastVectors) {
  if (database().value("SELECT VERSION()") < "9") GTEST_SKIP() << "vectors came with 9.0";
  sql("ALTER TABLE users ADD place VECTOR(2) FIRST, ADD city VARCHAR(9) CHARSET latin1");
  start("rules = [{table = 'app.users', keys = ['k:{name}:{city}']}]");
  EXPECT_EQ(left_after("INSERT INTO users VALUES (TO_VECTOR('[1, 2]'), 1, '\u00e9', 0, '\u00e9')",
                       {"k:\u00e9:\u00e9", "k:other"}),
            Keys{"k:other"});
}

}  // namespace
}  // namespace memlease::invalidator
