// What is particular to PostgreSQL.

#include <fmt/core.h>

#include <regex>
#include <thread>

#include "fixture.hpp"

namespace memlease::invalidator {
namespace {

class Postgres : public InvalidatorTest {
 protected:
  static int version() { return std::stoi(database().value("SHOW server_version_num")) / 10000; }

  static std::string slot(const std::string& column) {
    return database().value("SELECT " + column +
                            " FROM pg_replication_slots WHERE slot_name = 'memlease'");
  }

  static void set(const std::string& assignment) {
    sql("ALTER SYSTEM SET " + assignment);
    sql("SELECT pg_reload_conf()");
  }

  // Runs all the SQL that a refusal has printed.
  static void obey(const std::string& log) {
    const std::regex advice("run: (.*;)");
    for (std::sregex_iterator each(log.begin(), log.end(), advice); each != std::sregex_iterator();
         ++each) {
      sql((*each)[1]);
    }
  }

  static bool slot_passes_the_present() {
    const std::string end = database().value("SELECT pg_current_wal_lsn()");
    return eventually([&] { return slot("confirmed_flush_lsn >= '" + end + "'") == "t"; });
  }
};

TEST_F(Postgres, SpellsValuesAsSelectDoesWhateverTheRolesSettings) {
  sql("ALTER ROLE log_reader SET DateStyle = German; ALTER ROLE log_reader SET TimeZone = 'Japan'");
  sql("CREATE TYPE mood AS ENUM ('\u00e9');"
      " CREATE TABLE \"Wide\" (\"Id\" UUID, a NUMERIC(5, 2), b BOOL, c BYTEA, d TIMESTAMPTZ, e "
      "mood, f INET);"
      " ALTER TABLE \"Wide\" REPLICA IDENTITY FULL");
  start("rules = [{table = 'app.wide', keys = ['k:{id}:{a}:{b}:{c:hex}:{d:url}:{e}:{f}']}]");
  EXPECT_EQ(left_after("INSERT INTO \"Wide\" VALUES ('123E4567E89B12D3A456426655440000', -.5, true,"
                       " '\\x00ff', '2024-02-29 02:02:03+01', '\u00e9', '::1')",
                       {"k:123e4567-e89b-12d3-a456-426655440000:-0.50:t:00ff:"
                        "2024-02-29%2001%3A02%3A03%2B00:\u00e9:::1",
                        "k:other"}),
            Keys{"k:other"});
  EXPECT_EQ(left_after("ALTER TYPE mood RENAME VALUE '\u00e9' TO 'e'", {"k:other"}), Keys{});
}

TEST_F(Postgres, PrintsTheSqlForAllThatIsMissing) {
  sql("DROP PUBLICATION memlease; ALTER TABLE users REPLICA IDENTITY DEFAULT;"
      " ALTER TABLE users ADD twice INT GENERATED ALWAYS AS (2 * id) STORED;"
      " CREATE UNLOGGED TABLE \"No Key\" (n INT); ALTER ROLE log_reader NOREPLICATION");
  const std::string rules =
      "rules = [{table = 'app.users', keys = ['name:{name}']}, {table = 'app.no key', keys = "
      "['count']}]";
  obey(refusal(rules));
  start(rules);
  sql("INSERT INTO users (id, name) VALUES (1, 'ann'); INSERT INTO \"No Key\" VALUES (1)");
  invalidator_->catch_up();
  EXPECT_EQ(left_after("UPDATE users SET name = 'bo'; UPDATE \"No Key\" SET n = 2",
                       {"name:ann", "name:bo", "name:cy", "count"}),
            Keys{"name:cy"});
}

TEST_F(Postgres, RefusesAPublicationThatLeavesChangesOut) {
  sql("DROP PUBLICATION memlease");
  sql(fmt::format("CREATE PUBLICATION memlease FOR TABLE users {} WITH (publish = 'insert')",
                  version() >= 15 ? "WHERE (id > 5)" : ""));
  const std::string log = refusal();
  EXPECT_THAT(log, HasSubstr("leaves out some kinds of change"));
  obey(log);
  start();
  add_users(1);
  EXPECT_EQ(left_after("DELETE FROM users", {"user:1", "user:2"}), Keys{"user:2"});
}

TEST_F(Postgres, RefusesWhatIsNeverPublished) {
  sql("CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n;"
      " CREATE TABLE made (id INT PRIMARY KEY, twice INT GENERATED ALWAYS AS (2 * id) STORED)");
  EXPECT_THAT(refusal("rules = [{table = 'app.totals', keys = ['k']}, {table = 'app.made', keys = "
                      "['k{twice}']}]"),
              AllOf(HasSubstr("app.totals is a materialized view"),
                    HasSubstr("column twice of app.made is generated")));
  if (version() < 18) return;
  obey(invalidator_->log());
  start("rules = [{table = 'app.made', keys = ['k{twice}']}]");
  EXPECT_EQ(left_after("INSERT INTO made VALUES (2)", {"k2", "k4"}), Keys{"k2"});
}

TEST_F(Postgres, ThePrimaryKeyIsIdentityEnoughForKeysOnIt) {
  sql("ALTER TABLE users REPLICA IDENTITY DEFAULT");
  sql("CREATE TABLE orders (id INT PRIMARY KEY, user_id INT REFERENCES users ON DELETE CASCADE)");
  add_users(3);
  sql("INSERT INTO orders VALUES (30, 3)");
  start(
      "rules = [{table = 'app.users', keys = ['user:{id}']}, {table = 'app.orders', keys = "
      "['order:{id}']}]");
  EXPECT_EQ(
      left_after("UPDATE users SET visits = 1 WHERE id = 1; UPDATE users SET id = 4 WHERE id = 2;"
                 " DELETE FROM users WHERE id = 3",
                 {"user:1", "user:2", "user:3", "user:4", "user:5", "order:30", "order:31"}),
      (Keys{"user:5", "order:31"}));
}

TEST_F(Postgres, AnIdentityThatIsTakenAwayClearsWhatItHides) {
  sql("INSERT INTO users (id, name) VALUES (1, 'ann')");
  start();
  EXPECT_EQ(left_after("ALTER TABLE users REPLICA IDENTITY DEFAULT; UPDATE users SET name = 'bo'",
                       {"user:1", "user:2", "name:ann"}),
            Keys{"user:2"});
}

TEST_F(Postgres, AnUnchangedToastValueIsTakenFromTheOldRow) {
  sql("ALTER TABLE users ADD body TEXT; ALTER TABLE users ALTER body SET STORAGE EXTERNAL;"
      " INSERT INTO users (id, body) VALUES (1, repeat('x', 9000))");
  start("rules = [{table = 'app.users', keys = ['k:{id}:{body:md5}']}]");
  const std::string digest = database().value("SELECT md5(body) FROM users");
  EXPECT_EQ(left_after("UPDATE users SET id = 2", {"k:1:" + digest, "k:2:" + digest, "k:2:other"}),
            Keys{"k:2:other"});
}

TEST_F(Postgres, TheKeysOfATransactionThatIsSentAsItRunsWaitForItsCommit) {
  restart_database({"--logical_decoding_work_mem=64kB"});
  start();
  const std::unique_ptr<Database> kept = connect();
  const std::unique_ptr<Database> undone = connect();
  kept->query("BEGIN; INSERT INTO users (id) SELECT generate_series(1, 20000)");
  undone->query("BEGIN; INSERT INTO users (id) SELECT generate_series(30001, 50000)");
  kept->query(
      "SAVEPOINT s; INSERT INTO users (id) SELECT generate_series(60001, 62000); ROLLBACK TO s");
  const Keys keys{"user:1", "user:9999", "user:20000", "user:30001"};
  EXPECT_EQ(left_after("INSERT INTO users (id) VALUES (0)", keys), keys);
  EXPECT_GT(metric("rows_total"), 30000);

  invalidator_->start();  // It is sent them again.
  undone->query("ROLLBACK");
  kept->query("COMMIT");
  EXPECT_EQ(survivors(), Keys{"user:30001"});
  EXPECT_EQ(left_after("UPDATE users SET visits = 1", keys), Keys{"user:30001"});
  EXPECT_EQ(left_after("DELETE FROM users WHERE id = 1", {"user:1", "user:2"}), Keys{"user:2"});
}

TEST_F(Postgres, NoticesARewriteAndASwapEvenIfTheyWereUndone) {
  sql("CREATE TABLE spare (LIKE users INCLUDING ALL); ALTER TABLE spare REPLICA IDENTITY FULL");
  const std::string swap =
      "ALTER TABLE users RENAME TO t; ALTER TABLE spare RENAME TO users; ALTER TABLE t RENAME TO "
      "spare";
  start();
  EXPECT_EQ(left_after("GRANT SELECT ON users TO PUBLIC; ANALYZE users", {"user:1"}),
            Keys{"user:1"});
  EXPECT_EQ(left_after("ALTER TABLE users ALTER visits TYPE INT USING visits + 1", {"user:1"}),
            Keys{});
  EXPECT_EQ(left_after(swap, {"user:1"}), Keys{});
  EXPECT_EQ(left_after("INSERT INTO users (id) VALUES (1); INSERT INTO spare (id) VALUES (2)",
                       {"user:1", "user:2"}),
            Keys{"user:2"});
  invalidator_->process().kill();
  sql(swap);
  sql(swap);
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{});
}

TEST_F(Postgres, FollowsPartitionsUnderEitherName) {
  for (const bool via_root : {false, true}) {
    sql(fmt::format("ALTER PUBLICATION memlease SET (publish_via_partition_root = {})", via_root));
    sql("CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY LIST (id);"
        " CREATE TABLE a PARTITION OF t FOR VALUES IN (1, 2); CREATE TABLE b (id INT PRIMARY KEY)");
    start("rules = [{table = 'app.t', keys = ['t:{id}']}]");
    EXPECT_EQ(left_after("INSERT INTO a VALUES (1); INSERT INTO b VALUES (3)", {"t:1", "t:3"}),
              Keys{"t:3"});
    for (const char* change : {"TRUNCATE a", "ALTER TABLE t ATTACH PARTITION b FOR VALUES IN (3)",
                               "ALTER TABLE t DETACH PARTITION a"}) {
      EXPECT_EQ(left_after(change, {"t:9", "other"}), Keys{"other"}) << change;
    }
    EXPECT_EQ(left_after("DELETE FROM t", {"t:1", "t:3"}), Keys{"t:1"});
    sql("DROP TABLE t, a");
  }
}

TEST_F(Postgres, ATableThatLeavesThePublicationFailsTheHealthCheckUntilItIsBack) {
  sql("DROP PUBLICATION memlease; CREATE PUBLICATION memlease FOR TABLE users");
  start();
  sql("ALTER PUBLICATION memlease DROP TABLE users");
  ASSERT_TRUE(turns_unhealthy("the publication lacks app.users"));
  cache({"user:1", "other"});
  add_users(1);
  obey(invalidator_->page("/healthz"));
  EXPECT_EQ(survivors(), Keys{"other"});

  sql("DROP PUBLICATION memlease");
  sql("DELETE FROM users");
  cache({"user:1"});
  sql("CREATE PUBLICATION memlease FOR TABLE users");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_EQ(left_after("INSERT INTO users (id) VALUES (1)", {"user:1", "user:2"}), Keys{"user:2"});
}

TEST_F(Postgres, NeitherIdleTablesNorADeadCacheServerHoldTheLogBack) {
  start();
  sql("CREATE DATABASE elsewhere");
  sql("DROP DATABASE elsewhere");
  EXPECT_TRUE(slot_passes_the_present());

  east_.kill();
  add_users(1);
  EXPECT_TRUE(slot_passes_the_present());
  invalidator_->process().kill();  // It loses the backlog.
  east_.restart();
  cache({"user:1", "user:2", "other"});
  invalidator_->start();
  EXPECT_EQ(held_by(east_), Keys{"other"});
  EXPECT_TRUE(held_by(west_).contains("user:2"));
}

TEST_F(Postgres, ASlotThatIsLostMovedOrInvalidatedClears) {
  start();
  const std::vector<std::vector<std::string>> harms{
      {"SELECT pg_drop_replication_slot('memlease')"},
      {"SELECT pg_replication_slot_advance('memlease', pg_current_wal_lsn())"},
      {"SELECT pg_switch_wal()", "CHECKPOINT", "SELECT pg_switch_wal()", "CHECKPOINT"}};
  for (const std::vector<std::string>& harm : harms) {
    invalidator_->process().kill();
    ASSERT_TRUE(eventually([] { return slot("active") == "f"; }));
    if (harm.size() > 1) restart_database({"--max_slot_wal_keep_size=0"});
    cache({"user:1", "other"});
    sql("DELETE FROM users; INSERT INTO users (id) VALUES (2)");
    for (const std::string& step : harm) sql(step);
    invalidator_->launch();
    EXPECT_EQ(survivors(), Keys{"other"}) << harm.front();
  }
}

TEST_F(Postgres, ASecondInvalidatorNeedsASlotOfItsOwn) {
  demo::InvalidatorProcess first(
      database(), fmt::format("[clusters.a]\nservers = ['{}']", east_.address()), kUserRules);
  first.start();
  EXPECT_THAT(refusal(), HasSubstr("the slot memlease is in use"));
}

TEST_F(Postgres, NeverStandsInForASynchronousStandby) {
  start();
  set("synchronous_standby_names = '*'");
  EXPECT_EQ(exit_code(), 1);
  EXPECT_THAT(invalidator_->log(), HasSubstr("synchronous_standby_names"));
  set("synchronous_standby_names = DEFAULT");
}

TEST_F(Postgres, NeedsALogicalLog) {
  ASSERT_TRUE(eventually([] { return slot("active") != "t"; }));
  sql("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
  restart_database({"--wal_level=replica"});
  EXPECT_THAT(refusal(), HasSubstr("ALTER SYSTEM SET wal_level = logical;"));
}

TEST_F(Postgres, FollowsAStandbyFromVersion16) {
  const std::unique_ptr<demo::DatabaseServer> standby = make_replica();
  configure();
  invalidator_->point_to(*standby);
  invalidator_->launch();
  if (version() < 16) {
    EXPECT_EQ(exit_code(), 1);
    EXPECT_THAT(invalidator_->log(), HasSubstr("needs PostgreSQL 16"));
    return;
  }
  ASSERT_TRUE(eventually([this] {  // A slot on a standby waits for such a record.
    sql("SELECT pg_log_standby_snapshot()");
    return metric("connected") == 1;
  }));
  invalidator_->catch_up();
  cache({"user:1", "user:2"});
  add_users(1);
  standby->catch_up_with(database());
  EXPECT_EQ(survivors(), Keys{"user:2"});
}

}  // namespace
}  // namespace memlease::invalidator
