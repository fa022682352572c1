// How the invalidator starts, waits and recovers, on every database.

#include <fmt/core.h>

#include <thread>

#include "fixture.hpp"

namespace memlease::invalidator {
namespace {

using Start = InvalidatorTest;
using Recovery = InvalidatorTest;

TEST_F(Start, WithNoStateClearsTheRulesKeysUnlessToldNotTo) {
  configure();
  cache({"user:1", "session:a"});
  invalidator_->launch({"--from-now"});
  EXPECT_EQ(survivors(), (Keys{"user:1", "session:a"}));
  invalidator_->launch();
  EXPECT_EQ(survivors(), (Keys{"user:1", "session:a"}));

  invalidator_->process().kill();
  std::filesystem::remove(invalidator_->folder().path() / "state");
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"session:a"});

  const testing::TempFolder folder;
  const auto page = folder.write("page", invalidator_->page("/metrics"));
  EXPECT_EQ(testing::Process({"sh", "-c", "promtool check metrics < \"$0\"", page}).wait(), 0);
}

TEST_F(Start, RefusesAServerThatCannotClearATable) {
  const testing::Daemon no_flush({"-F"});
  const testing::Daemon no_listing({"-X"}, "memcached");
  const testing::Daemon harmless({"-F"}, "memcached");
  client_options_ = fmt::format("[clusters.north]\nservers = ['{}', '{}', '{}']",
                                no_flush.address(), no_listing.address(), harmless.address());
  EXPECT_THAT(refusal(), AllOf(HasSubstr(no_flush.address() + " runs with -F"),
                               HasSubstr(no_listing.address() + " is a memcached that does not"),
                               Not(HasSubstr(harmless.address()))));
}

TEST_F(Start, ACheckChangesNothingAndNamesWhatIsWrong) {
  configure();
  cache({"user:1"});
  invalidator_->launch_bare({"--check"});
  EXPECT_EQ(exit_code(), 0);
  EXPECT_EQ(held_by(east_), Keys{"user:1"});
  EXPECT_EQ(invalidator_->folder().read("state"), "");

  sql("CREATE VIEW names AS SELECT name FROM users");
  configure(
      "rules = [{table = 'app.users', keys = ['k{typo}']}, {table = 'app.names', keys = ['k']},"
      " {table = \"app.it's\", keys = ['k']}]");
  west_.kill();
  invalidator_->launch_bare({"--check"});
  EXPECT_EQ(exit_code(), 1);
  EXPECT_THAT(
      invalidator_->log(),
      AllOf(HasSubstr("column typo of app.users does not exist"), HasSubstr("app.names is a view"),
            HasSubstr("app.it's does not exist"), HasSubstr(west_.address())));
}

TEST_F(Start, RefusesAWrongPassword) {
  configure();
  invalidator_->folder().write("password", "wrong");
  invalidator_->launch();
  EXPECT_EQ(exit_code(), 1);
  EXPECT_THAT(invalidator_->log(), HasSubstr("password"));
}

TEST_F(Start, FollowsATableThatIsMadeLater) {
  start("rules = [{table = 'app.later', keys = ['later:{id}']}]");
  sql("CREATE TABLE later (id INT PRIMARY KEY)");
  EXPECT_EQ(left_after("INSERT INTO later VALUES (1)", {"later:1"}), Keys{});
  EXPECT_EQ(left_after("INSERT INTO later VALUES (2)", {"later:1", "later:2"}), Keys{"later:1"});
}

TEST_F(Start, WaitsForTheDatabase) {
  configure();
  database().stop();
  invalidator_->launch();
  EXPECT_TRUE(logs("waiting for the database"));
  EXPECT_TRUE(turns_unhealthy("not being read"));
  start_database();
  invalidator_->catch_up();
}

TEST_F(Recovery, AKillRepeatsWhatWasNotAcknowledged) {
  start();
  cache({"user:1", "user:2", "user:3"});
  west_.process().freeze();
  sql("INSERT INTO users (id) VALUES (1)");
  ASSERT_TRUE(eventually([this] { return !held_by(east_).contains("user:1"); }));
  std::this_thread::sleep_for(600ms);  // Long enough to save a position.
  EXPECT_GE(metric("staleness_seconds"), 0.6);
  invalidator_->process().kill();
  west_.restart();  // So that the delete in its socket is lost.
  cache({"user:1", "user:2", "user:3"});
  sql("INSERT INTO users (id) VALUES (2)");

  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"user:3"});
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
}

TEST_F(Recovery, OutlastsADatabaseRestartAndACrash) {
  start();
  cache({"user:1", "user:2", "user:3"});
  restart_database();
  sql("INSERT INTO users (id) VALUES (1)");
  EXPECT_EQ(survivors(), (Keys{"user:2", "user:3"}));

  database().crash();
  EXPECT_TRUE(eventually([this] { return metric("connected") == 0 && metric("lag_seconds") > 1; }));
  start_database();
  sql("INSERT INTO app.users (id) VALUES (2)");
  EXPECT_EQ(survivors(), Keys{"user:3"});
  EXPECT_TRUE(eventually([this] { return metric("connected") == 1 && metric("lag_seconds") < 1; }));
}

TEST_F(Recovery, AServerThatIsDownHoldsUpNoOtherAndGetsItsBacklog) {
  start();
  cache({"user:1", "user:2"});
  east_.kill();
  sql("INSERT INTO users (id) VALUES (1), (2)");
  EXPECT_TRUE(eventually([this] { return held_by(west_).empty(); }));
  EXPECT_TRUE(turns_unhealthy(east_.address()));
  EXPECT_EQ(metric("server_up", east_), 0);
  EXPECT_EQ(metric("backlog", east_), 2);
  EXPECT_GT(metric("backlog_age_seconds", east_), 0);

  invalidator_->process().freeze();  // The server returns with its contents, as after a partition.
  east_.restart();
  cache({"user:1", "user:2", "user:3"});
  invalidator_->process().thaw();
  invalidator_->catch_up();
  EXPECT_EQ(held_by(east_), Keys{"user:3"});
  EXPECT_EQ(metric("backlog", east_), 0);
}

TEST_F(Recovery, ABacklogThatOverflowsClearsOnlyThePrefixesOfItsKeys) {
  client_options_ = "max_backlog = 100";
  start();
  cache({"user:5000"});
  east_.kill();
  add_users(5000);
  EXPECT_TRUE(eventually([this] { return held_by(west_).empty(); }));
  EXPECT_TRUE(eventually([this] { return metric("backlog", east_) <= 101; }));

  invalidator_->process().freeze();
  east_.restart();
  cache({"user:0", "name:ann", "session:a"});
  invalidator_->process().thaw();
  invalidator_->catch_up();
  EXPECT_EQ(held_by(east_), (Keys{"name:ann", "session:a"}));
  EXPECT_EQ(held_by(west_), (Keys{"user:0", "name:ann", "session:a"}));
}

TEST_F(Recovery, AFailoverLeavesNothingStale) {
  const std::unique_ptr<demo::DatabaseServer> replica = make_replica();
  start();
  invalidator_->process().kill();
  cache({"user:1", "user:2", "user:3", "other"});
  sql("INSERT INTO users (id) VALUES (1)");
  replica->catch_up_with(database());
  replica->promote();
  replica->query("INSERT INTO app.users (id) VALUES (2)");
  invalidator_->point_to(*replica);
  invalidator_->launch();
  // Only MySQL's positions hold on another server.
  EXPECT_EQ(survivors(), (is(Product::kMysql) ? Keys{"user:3", "other"} : Keys{"other"}));

  // The old primary lacks a row that readers have seen.
  cache({"user:2"});
  invalidator_->point_to(database());
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"other"});
}

}  // namespace
}  // namespace memlease::invalidator
