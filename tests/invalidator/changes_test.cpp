// Which keys each kind of change deletes, on every database.

#include <fmt/core.h>

#include <array>
#include <future>
#include <thread>

#include "fixture.hpp"
#include "memlease/client.hpp"

namespace memlease::invalidator {
namespace {

using Changes = InvalidatorTest;

TEST_F(Changes, DeleteTheOldAndNewKeysInEveryCluster) {
  sql("CREATE TABLE other (id INT)");
  sql("INSERT INTO users (id, name) VALUES (1, 'ann'), (2, 'bob'), (3, 'cy')");
  start();
  cache({"user:1", "user:2", "user:3", "user:4", "user:5", "name:ann", "name:anna", "name:bob",
         "name:cy", "name:", "name:NULL"});
  sql("UPDATE users SET name = 'anna' WHERE id = 1");
  sql("DELETE FROM users WHERE id = 2");
  sql("INSERT INTO users (id, name) VALUES (4, NULL)");
  sql("INSERT INTO other VALUES (3)");
  sql("BEGIN");
  sql("INSERT INTO users (id) VALUES (5)");
  sql("ROLLBACK");
  const Keys untouched{"user:3", "user:5", "name:cy", "name:", "name:NULL"};
  EXPECT_EQ(survivors(), untouched);
  EXPECT_EQ(metric("rows_total"), 3);
  EXPECT_EQ(metric("delete_hits_total", east_), 6);
  EXPECT_EQ(invalidator_->page("/healthz"), "ok\n");
}

TEST_F(Changes, WithValuesThatTextCannotCarryHarmNoOtherKey) {
  start();
  // "name:a\r\nflush_all", as a binary client would store it.
  const std::string binary_key = "bmFtZTphDQpmbHVzaF9hbGw=";
  const auto ask = [](const testing::Daemon& server, const std::string& request) {
    const testing::TempFolder folder;
    testing::Process(
        {"bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$0; printf \"$1\" >&3; head -c2 <&3",
         std::to_string(server.port()), request},
        folder.path() / "reply")
        .wait();
    return folder.read("reply");
  };
  for (const auto* server : {&east_, &west_}) {
    ASSERT_EQ(ask(*server, "ms " + binary_key + " 1 b\r\nv\r\n"), "HD");
  }
  EXPECT_EQ(left_after("INSERT INTO users (id, name) VALUES (1, 'a\r\nflush_all'),"
                       " (2, REPEAT('x', 300)), (3, REPEAT('y ', 110))",
                       {"user:1", "user:2", "user:3", "user:4", "name:a", "other"}),
            (Keys{"user:4", "name:a", "other"}));
  for (const auto* server : {&east_, &west_}) {
    EXPECT_EQ(ask(*server, "mg " + binary_key + " b\r\n"), "EN");
  }
  EXPECT_EQ(metric("illegal_keys_total"), 1);
  EXPECT_THAT(invalidator_->log(), AllOf(HasSubstr("illegal key"), Not(HasSubstr("flush_all"))));
}

TEST_F(Changes, OfATransactionLargerThanTheBacklogClearNothing) {
  client_options_ = "max_backlog = 1000";
  start();
  cache({"user:1", "user:60000", "user:150000", "user:150001"});
  add_users(150000);
  EXPECT_EQ(survivors(), Keys{"user:150001"});
  EXPECT_EQ(metric("deletes_total", east_), 150000);
}

TEST_F(Changes, ReachEveryServerOfAPoolUnlessThePlacementIsKnown) {
  const std::string pool =
      fmt::format("[clusters.main]\nservers = ['{}', '{}']\n", east_.address(), west_.address());
  invalidator_.emplace(database(), pool, kUserRules);
  invalidator_->start();
  EXPECT_EQ(left_after("INSERT INTO users (id) VALUES (1)", {"user:1", "user:2"}), Keys{"user:2"});

  invalidator_.emplace(database(), "placement = 'ketama'\n" + pool, kUserRules);
  invalidator_->start();
  cache({"user:2"});
  sql("INSERT INTO users (id) VALUES (2)");
  invalidator_->catch_up();
  EXPECT_EQ(held_by(east_).size() + held_by(west_).size(), 1);
}

TEST_F(Changes, DeleteDigestsAndPages) {
  start(
      "rules = [{table = 'App.Users', keys = [':1:template.cache.card.{md5({id}:{name}:)}',"
      " 'posts:{id}:*']}]");
  // As Django's make_template_fragment_key("card", [7, "ann lee"]) gives it.
  const std::string fragment = ":1:template.cache.card.23aea125cb77904876276bdbf9612063";
  EXPECT_EQ(
      left_after("INSERT INTO users (id, name) VALUES (7, 'ann lee')",
                 {fragment, ":1:template.cache.card.0", "posts:7:1", "posts:7:2", "posts:71:1"}),
      (Keys{":1:template.cache.card.0", "posts:71:1"}));
}

TEST_F(Changes, OfTheTableItselfClearItsKeysAndNoOthers) {
  sql("CREATE TABLE other (id INT)");
  start("rules = [{table = 'app.users', keys = ['user:{id}', 'count']}]");
  const Keys keys{"user:1", "count", "counter"};
  cache(keys);
  sql("TRUNCATE other");
  sql("CREATE INDEX by_visits ON users (visits)");
  sql("ALTER TABLE users ADD CONSTRAINT positive CHECK (visits >= 0)");
  sql("ALTER TABLE users ALTER COLUMN visits SET DEFAULT 1");
  EXPECT_EQ(survivors(), keys);
  for (const char* change :
       {"TRUNCATE users", "ALTER TABLE users ADD COLUMN age INT DEFAULT 1",
        "ALTER TABLE users RENAME TO old", "ALTER TABLE old RENAME TO users", "DROP TABLE users"}) {
    EXPECT_EQ(left_after(change, keys), Keys{"counter"}) << change;
  }
  EXPECT_GE(clearings("definition"), 5);
}

TEST_F(Changes, OfATableWithNoPrefixFlushOnlyIfAllowed) {
  const std::string rules = "rules = [{table = 'app.users', keys = ['{id}:user']}]";
  EXPECT_THAT(refusal(rules), HasSubstr("allow_flush"));
  start("allow_flush = true\n" + rules);
  EXPECT_EQ(left_after("DROP TABLE users", {"1:user", "other"}), Keys{});
}

TEST_F(Changes, ClearWhatALostColumnWouldHaveNamed) {
  add_users(1);
  start();
  sql("ALTER TABLE users DROP COLUMN name");
  invalidator_->catch_up();
  EXPECT_EQ(left_after("DELETE FROM users", {"user:1", "name:ann", "other"}), Keys{"other"});
  EXPECT_EQ(clearings("unreadable_row"), 1);
}

TEST_F(Changes, AreOnlyPrintedInADryRun) {
  configure("rules = [{table = 'app.users', keys = ['user:{id}', 'posts:{id}:*']}]");
  cache({"user:1", "user:2"});
  invalidator_->launch_bare({"--dry-run"});
  ASSERT_TRUE(logs("following"));
  add_users(1);
  EXPECT_TRUE(logs("\nuser:1\nposts:1:*\n"));
  EXPECT_EQ(held_by(east_), (Keys{"user:1", "user:2"}));
  EXPECT_EQ(invalidator_->folder().read("state"), "");
}

// A reader that takes leases, and so fills a key again as soon as it is deleted.
class Refilling : public InvalidatorTest {
 protected:
  Value read(Database& reader, int id) {
    return client_.get_or_fill(fmt::format("user:{}", id), 1h, [&]() -> Value {
      return reader.value(fmt::format("SELECT visits FROM users WHERE id = {}", id));
    });
  }

  // Has commits wait for the replica before they become visible.
  static void make_synchronous(demo::DatabaseServer& replica) {
    if (is(Product::kPostgres)) {
      sql("ALTER SYSTEM SET synchronous_standby_names = 'standby'");
      sql("SELECT pg_reload_conf()");
      ASSERT_TRUE(eventually([] {
        return database().value("SELECT max(sync_state) FROM pg_stat_replication") == "sync";
      }));
      sql("CHECKPOINT");  // The checkpointer is what tells the sessions.
      return;
    }
    const std::string source = is(Product::kMysql) ? "source" : "master";
    if (is(Product::kMysql)) {
      sql("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
      replica.query("INSTALL PLUGIN rpl_semi_sync_replica SONAME 'semisync_replica.so'");
    }
    sql(fmt::format(
        "SET GLOBAL rpl_semi_sync_{0}_wait_point = AFTER_SYNC,"
        " GLOBAL rpl_semi_sync_{0}_timeout = 60000, GLOBAL rpl_semi_sync_{0}_enabled = ON",
        source));
    replica.query("STOP REPLICA");
    replica.query(fmt::format("SET GLOBAL rpl_semi_sync_{}_enabled = ON",
                              is(Product::kMysql) ? "replica" : "slave"));
    replica.query("START REPLICA");
  }

 private:
  Config config() const {
    Config config = Config::for_servers({Address::parse(east_.address())});
    config.connection.timeout = 20s;
    return config;
  }

  Client client_{config()};
};

TEST_F(Refilling, ADeleteWaitsForACommitThatAPausedReplicaHolds) {
  discard_database_afterwards();
  const std::unique_ptr<demo::DatabaseServer> replica = make_replica();
  add_users(1);
  make_synchronous(*replica);
  start();
  const std::unique_ptr<Database> reader = connect();
  ASSERT_EQ(read(*reader, 1), "0");

  replica->stop();
  auto commit =
      std::async(std::launch::async, [] { connect()->query("UPDATE users SET visits = 1"); });
  ASSERT_TRUE(eventually([this] { return metric("rows_total") == 1; }));  // It is in the log.
  for (int round = 0; round < 100; ++round, std::this_thread::sleep_for(5ms)) {
    ASSERT_EQ(read(*reader, 1), "0");
  }
  EXPECT_EQ(reader->value("SELECT visits FROM users"), "0");
  EXPECT_EQ(metric("deletes_total", east_), 0);

  if (is(Product::kPostgres)) {
    replica->start();
  } else {
    replica->start({is(Product::kMysql) ? "--rpl-semi-sync-replica-enabled"
                                        : "--rpl-semi-sync-slave-enabled"});
  }
  while (commit.wait_for(1ms) != std::future_status::ready) read(*reader, 1);
  commit.get();
  invalidator_->catch_up();
  EXPECT_EQ(read(*reader, 1), "1");
}

// Each row is written once while it is being read, so one delete that came too soon would stay.
TEST_F(Refilling, LeavesNothingStaleWhenReadersRaceWithCommits) {
  constexpr int kWriters = 3;
  constexpr int kRows = 900;
  const bool has_binlog = !is(Product::kPostgres);
  add_users(kRows);
  if (has_binlog) sql("SET GLOBAL max_binlog_size = 16384");
  start();
  const auto write_and_read = [&](int first) {
    const std::unique_ptr<Database> writer = connect();
    const std::unique_ptr<Database> reader = connect();
    for (int id = first; id <= kRows; id += kWriters) {
      const std::string xid = fmt::format(" '{}'", id);
      const bool xa = has_binlog && id % 2 == 0;
      writer->query(xa ? "XA START" + xid : "BEGIN");
      writer->query(fmt::format("UPDATE users SET visits = 1 WHERE id = {}", id));
      if (xa) writer->query("XA END" + xid);
      if (xa) writer->query("XA PREPARE" + xid);
      auto commit =
          std::async(std::launch::async, [&] { writer->query(xa ? "XA COMMIT" + xid : "COMMIT"); });
      while (commit.wait_for(0s) != std::future_status::ready) read(*reader, id);
      commit.get();
    }
  };
  std::array<std::future<void>, kWriters> writers;
  for (int i = 0; i < kWriters; ++i) {
    writers.at(i) = std::async(std::launch::async, write_and_read, i + 1);
  }
  for (std::future<void>& writer : writers) writer.get();
  if (has_binlog) sql("SET GLOBAL max_binlog_size = DEFAULT");

  invalidator_->catch_up();
  const std::unique_ptr<Database> reader = connect();
  for (int id = 1; id <= kRows; ++id) EXPECT_EQ(read(*reader, id), "1") << id;
  EXPECT_EQ(clearings("log_gap") + clearings("xa"), 1) << "only for the lack of a state file";
}

}  // namespace
}  // namespace memlease::invalidator
