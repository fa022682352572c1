// The rows that foreign keys change, which MariaDB and MySQL do not log.

#include "binlog_fixture.hpp"

namespace memlease::invalidator {
namespace {

class BinlogCascade : public Binlog {
 protected:
  static constexpr const char* kRules =
      "rules = [{table = 'app.orders', keys = ['orders-of:{user_id}', 'order:{user_id}:{id}']},"
      " {table = 'app.notes', keys = ['note:{id}']}]";

  void SetUp() override {
    Binlog::SetUp();
    add_users(3);
    sql("CREATE TABLE orders (id INT PRIMARY KEY, user_id INT)");
    sql("CREATE TABLE parts (id INT PRIMARY KEY, order_id INT)");
    sql("CREATE TABLE notes (id INT PRIMARY KEY, part_id INT)");
    sql("INSERT INTO orders VALUES (10, 1), (20, 2)");
    sql("INSERT INTO parts VALUES (100, 10)");
    sql("INSERT INTO notes VALUES (1000, 100)");
  }

  static void link(const std::string& child, const std::string& parent,
                   const std::string& actions) {
    sql(fmt::format(
        "ALTER TABLE {0} ADD CONSTRAINT {0}_key FOREIGN KEY ({1}_id) REFERENCES {1}s (id) {2}",
        child, parent, actions));
  }
};

TEST_F(BinlogCascade, DeletesWhatTheParentDeterminesAndClearsTheRest) {
  link("orders", "user", "ON DELETE SET NULL ON UPDATE CASCADE");
  link("parts", "order", "ON DELETE CASCADE");
  link("notes", "part", "ON DELETE CASCADE");
  start(kRules);
  const Keys keys{"orders-of:1", "orders-of:2", "orders-of:9",
                  "order:1:10",  "order:2:20",  "note:1000"};
  EXPECT_EQ(left_after("UPDATE users SET visits = 1", keys), keys);
  EXPECT_EQ(left_after("UPDATE users SET id = 9 WHERE id = 1", keys),
            (Keys{"orders-of:2", "order:2:20", "note:1000"}));
  EXPECT_EQ(left_after("DELETE FROM users WHERE id = 2", keys),
            (Keys{"orders-of:1", "orders-of:9", "order:1:10", "note:1000"}));
  EXPECT_EQ(left_after("DELETE FROM orders WHERE id = 10", keys),
            (Keys{"orders-of:1", "orders-of:2", "order:1:10", "order:2:20"}));
}

TEST_F(BinlogCascade, IsFollowedAtAnyDepthWhenAddedLater) {
  start(kRules);
  link("notes", "part", "ON DELETE CASCADE");
  link("parts", "order", "ON DELETE CASCADE");
  link("orders", "user", "ON DELETE CASCADE");
  EXPECT_EQ(
      left_after("DELETE FROM users WHERE id = 1", {"orders-of:1", "orders-of:2", "note:1000"}),
      Keys{"orders-of:2"});
}

TEST_F(BinlogCascade, IsCoveredIfItCameAndWentUnwatched) {
  link("notes", "part", "ON DELETE CASCADE");
  start(kRules);
  invalidator_->process().kill();
  cache({"note:1000", "orders-of:1"});
  link("parts", "order", "ON DELETE CASCADE");
  sql("DELETE FROM orders WHERE id = 10");
  sql("ALTER TABLE parts DROP FOREIGN KEY parts_key");
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{});
}

TEST_F(BinlogCascade, CoversATreeAndTextThatMatchesInAnotherCase) {
  sql("CREATE TABLE tags (name VARCHAR(9) PRIMARY KEY, parent VARCHAR(9),"
      " FOREIGN KEY (parent) REFERENCES tags (name) ON DELETE CASCADE)");
  sql("INSERT INTO tags VALUES ('a', NULL), ('b', 'A'), ('c', 'b')");
  start("rules = [{table = 'app.tags', keys = ['under:{parent}']}]");
  EXPECT_EQ(left_after("DELETE FROM tags WHERE name = 'a'", {"under:A", "under:b", "other"}),
            Keys{"other"});
}

TEST_F(BinlogCascade, ThatCannotBeSeenIsRefused) {
  if (database().value("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'") == "OFF") {
    GTEST_SKIP() << "this server logs its cascades";
  }
  const std::string user = fmt::format("{}@'127.0.0.1'", demo::DatabaseServer::kLogReader);
  sql("REVOKE REFERENCES ON *.* FROM " + user);
  EXPECT_THAT(refusal(kRules), HasSubstr("cannot see the foreign keys of app.orders"));
  link("orders", "user", "ON DELETE CASCADE");
  sql("GRANT REFERENCES ON app.orders TO " + user);  // That shows the key, or its parent, in part.
  EXPECT_THAT(refusal("rules = [{table = 'app.orders', keys = ['k']}]"),
              HasSubstr("GRANT REFERENCES ON `app`.*"));
  sql("REVOKE REFERENCES ON app.orders FROM " + user);
  sql("GRANT REFERENCES ON app.* TO " + user);
  start("rules = [{table = 'app.missing', keys = ['k']}, {table = 'app.orders', keys = ['k']}]");
  sql("REVOKE REFERENCES ON app.* FROM " + user);
  sql("GRANT REFERENCES ON *.* TO " + user);
}

}  // namespace
}  // namespace memlease::invalidator
