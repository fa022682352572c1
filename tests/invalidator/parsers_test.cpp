// The parts of the databases' readers that need no server.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "invalidator/binlog/gtid_set.hpp"
#include "invalidator/binlog/log_position.hpp"
#include "invalidator/binlog/server_checks.hpp"
#include "invalidator/binlog/statement.hpp"
#include "invalidator/binlog/table_map.hpp"
#include "invalidator/postgres/key_spool.hpp"
#include "invalidator/postgres/snapshot.hpp"
#include "support/temp_folder.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::string_literals;
using Kind = Statement::Kind;

std::string tables_of(const Statement& statement) {
  std::string names;
  for (const auto& [database, table] : statement.changed) {
    names.append(names.empty() ? "" : " ").append(database).append(".").append(table);
  }
  return names;
}

TEST(Statement, FindsTheTablesThatADefinitionChanges) {
  const std::map<std::string, std::string> cases{
      {"truncate T", "db.t"},
      {"/* drop table x */ -- y\n# z\nTRUNCATE TABLE other . `a``b`", "other.a`b"},
      {"/*!40000 DROP TABLE IF EXISTS a, \"b\" */", "db.a db.b"},
      {"SET STATEMENT lock_wait_timeout=1 FOR TRUNCATE t", "db.t"},
      {"DROP SCHEMA IF EXISTS other", "other."},
      {"CREATE OR REPLACE DATABASE other", "other."},
      {"RENAME TABLE a TO old, other.new TO a", "db.a db.old other.new"},
      {"CREATE OR REPLACE TABLE t (id INT)", "db.t"},
      {"CREATE TABLE t AS (SELECT * FROM u)", "db.t"},
      {"ALTER TABLE t ADD INDEX (a, b), ADD users INT", "db.t"},
      {"ALTER TABLE t DROP `index`", "db.t"},
      {"ALTER IGNORE TABLE t ADD UNIQUE (a)", "db.t"},
      {"ALTER TABLE t RENAME TO u", "db.t db.u"},
      {"ALTER TABLE t COMMENT 'a, ''b', DROP c", "db.t"},
      {"ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u", "db.t db.u"},
      {"ALTER TABLE t COMMENT 'a' ENGINE = BLACKHOLE", "db.t"},
      {"ALTER TABLE t ADD INDEX (a) PARTITION BY LIST (a) (PARTITION p VALUES IN (1))", "db.t"},
      {"ALTER TABLE t ADD CONSTRAINT c PRIMARY KEY (a)", "db.t"},
      {"ALTER TABLE t ALTER COLUMN a SET INVISIBLE", "db.t"},
      {"ALTER TABLE t COMMENT 'a\\', RENAME u, COMMENT '", "db.t db.u"},
      {"ALTER TABLE t TRUNCATE PARTITION p", "db.t"},
  };
  for (const auto& [sql, tables] : cases) {
    const Statement statement = classify(sql, "DB");
    EXPECT_EQ(statement.kind, Kind::kDefinition) << sql;
    EXPECT_EQ(tables_of(statement), tables) << sql;
  }
}

TEST(Statement, PassesOverWhatChangesNoRow) {
  for (const char* sql :
       {"", "# dummy", "SAVEPOINT t", "ROLLBACK TO `t`", "GRANT ALL ON t TO u", "FLUSH TABLES",
        "CREATE TABLE IF NOT EXISTS t (id INT)", "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t",
        "CREATE DATABASE db", "CREATE INDEX i ON t (a)", "OPTIMIZE TABLE t", "ANALYZE TABLE t",
        "ALTER USER t", "ALTER TABLE t COMMENT = 'a' AUTO_INCREMENT 5, ALTER c SET DEFAULT -1",
        "ALTER TABLE t ADD CONSTRAINT c FOREIGN KEY (a) REFERENCES u (b) ON DELETE CASCADE",
        "SET STATEMENT max_statement_time=60 FOR DELETE FROM mysql.rds_sysinfo where name = 'a'",
        "ALTER TABLE t ADD UNIQUE KEY (a, b), DROP INDEX i, ALGORITHM=INPLACE",
        "CREATE DEFINER=u@h TRIGGER g AFTER INSERT ON t FOR EACH ROW DELETE FROM t"}) {
    EXPECT_EQ(classify(sql, "db").kind, Kind::kHarmless) << sql;
  }
}

TEST(Statement, TakesAnythingElseForAWrite) {
  const Statement update = classify("UPDATE o.t SET a = 'u'", "db");
  EXPECT_EQ(update.kind, Kind::kWrite);
  EXPECT_EQ(tables_of(update), "db.a db.set db.update o.t");
  EXPECT_EQ(classify("UPDATE mysql.rds_a, t SET a = 1", "db").kind, Kind::kWrite);
  EXPECT_EQ(classify("SELECT f()", "db").kind, Kind::kWrite);
  EXPECT_EQ(classify("ANALYZE DELETE FROM t", "db").kind, Kind::kWrite);
  EXPECT_EQ(classify("COMMIT", "db").kind, Kind::kEnd);
}

TEST(TableMap, ThrowsIfItIsCutShort) {
  const std::string map = "\2\x03\x0f\2\x10\0\0\4\4\1a\1b"s;
  EXPECT_EQ(read_table_map(map, Flavor::kMariaDb).at(1).name, "b");
  for (std::size_t size = 0; size < map.size(); ++size) {
    EXPECT_THROW(read_table_map(map.substr(0, size), Flavor::kMariaDb), Unreadable) << size;
  }
}

TEST(LogPosition, OrdersFilesByNumber) {
  EXPECT_LT((LogPosition{"log.000001", 900}), (LogPosition{"log.000002", 4}));
  EXPECT_LT((LogPosition{"log.999999", 900}), (LogPosition{"log.1000000", 4}));
}

TEST(GtidSet, AgreesWithASetOfNumbers) {
  const Gtid::Origin origin{std::string(16, '\xab'), "tag"};
  std::mt19937 random(1);
  std::array<GtidSet, 2> sets;
  std::array<std::set<std::uint64_t>, 2> models;
  for (int step = 0; step < 2000; ++step) {
    const std::size_t which = random() % 2;
    const std::uint64_t number = 1 + random() % 12;
    if (random() % 3 == 0) {
      sets.at(which).remove({origin, number});
      models.at(which).erase(number);
    } else {
      sets.at(which).add({origin, number});
      models.at(which).insert(number);
    }
    ASSERT_EQ(GtidSet::parse(sets[0].to_string()), sets[0]);
    ASSERT_EQ(sets[0].contains(sets[1]), std::ranges::includes(models[0], models[1]));
    const GtidSet common = sets[0].intersection(sets[1]);
    for (std::uint64_t each = 1; each <= 12; ++each) {
      ASSERT_EQ(common.contains(Gtid{origin, each}),
                models[0].contains(each) && models[1].contains(each));
    }
  }
}

TEST(KeySpool, GivesBackItsBatchesOrSaysThatItFailed) {
  const testing::TempFolder folder;
  const Invalidations batch{{"a\0\xff"s, std::string(250, 'k')}, {"", "p"}};
  KeySpool spool(folder.path());
  spool.write(batch);
  spool.write({});
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  const Invalidations read = spool.read().value();
  EXPECT_EQ(read.keys, batch.keys);
  EXPECT_EQ(read.prefixes, batch.prefixes);
  EXPECT_TRUE(spool.read().value().empty());
  EXPECT_FALSE(spool.read() || spool.has_failed());
  EXPECT_TRUE(KeySpool(folder.path() / "missing").has_failed());
}

TEST(Snapshot, HoldsAcrossTheWrapOfTransactionIds) {
  const Snapshot snapshot("4294967290:4294967300:4294967290,4294967299");
  EXPECT_TRUE(snapshot.shows(4294967291));
  EXPECT_TRUE(snapshot.shows(2));
  for (const Xid hidden : {4294967290U, 3U, 4U, 5U}) EXPECT_FALSE(snapshot.shows(hidden)) << hidden;
}

// Answers as a server of a kind that the other tests do not have.
class ServerWith : public Database {
 public:
  explicit ServerWith(Row variable) : variable_(std::move(variable)) {}

  std::vector<Row> query(const std::string& sql) override {
    if (!sql.starts_with("SHOW GLOBAL VARIABLES")) return {};
    return {{"log_bin", "ON"},
            {"binlog_format", "ROW"},
            {"binlog_row_image", "FULL"},
            {"binlog_row_metadata", "FULL"},
            variable_};
  }
  std::string quote(const std::string& text) override { return text; }

 private:
  Row variable_;
};

TEST(ServerChecks, RefuseALogInInnoDbAndGalera) {
  for (const Database::Row& variable :
       {Database::Row{"binlog_storage_engine", "innodb"}, Database::Row{"wsrep_on", "ON"}}) {
    ServerWith server(variable);
    const Faults faults = check_server(server, Flavor::kMariaDb, {});
    ASSERT_EQ(faults.size(), 1);
    EXPECT_THAT(faults[0].text, ::testing::HasSubstr(variable[0]));
  }
}

}  // namespace
}  // namespace memlease::invalidator
