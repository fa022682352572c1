// Which keys each kind of change deletes.

#include <fmt/core.h>

#include <array>

#include "fixture.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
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
  EXPECT_EQ(held_by(west_), untouched);
  EXPECT_EQ(metric("rows_total"), 3);
}

struct Sample {
  std::string type;
  std::array<std::string, 3> values;
  std::string filter;  // "none" if the type cannot be in a key.
};

// Types that cannot be in a key come first and between the others, so each must be skipped exactly.
std::vector<Sample> samples() {
  return {
      {"GEOMETRY", {"POINT(1, 2)", "NULL", "POINT(0, 0)"}, "none"},
      {"FLOAT UNSIGNED", {"1.5", "0", "NULL"}, "none"},
      {"YEAR", {"2155", "0", "1901"}},
      {"BIT(11)", {"2047", "0", "256"}},
      {"TINYINT", {"-128", "127", "-1"}},
      {"TINYINT UNSIGNED", {"255", "0", "128"}},
      {"DOUBLE", {"1e300", "-1", "0"}, "none"},
      {"SMALLINT", {"-32768", "32767", "NULL"}},
      {"MEDIUMINT", {"-8388608", "8388607", "-1"}},
      {"INT UNSIGNED", {"4294967295", "0", "2147483648"}},
      {"BIGINT", {"-9223372036854775808", "9223372036854775807", "-1"}},
      {"BIGINT UNSIGNED", {"18446744073709551615", "0", "1"}},
      {"DECIMAL(5,2)", {"-999.99", "0", "0.05"}},
      {"DECIMAL(40,19)", {"123456789000000000012.0000000001234567891", "-0.1", "1000000000"}},
      {"DECIMAL(9,0)", {"999999999", "-1", "0"}},
      {"DECIMAL(3,3)", {"0.001", "-0.999", "0"}},
      {"TIME(3)", {"'-838:59:59.5'", "'1:2:3'", "NULL"}, "none"},
      {"DATE", {"'9999-12-31'", "'0000-00-00'", "'2024-02-29'"}},
      {"DATETIME", {"'9999-12-31 23:59:59'", "'0000-00-00'", "'2024-02-29 01:02:03'"}},
      {"DATETIME(3)", {"'2020-01-02 03:04:05.006'", "'1000-01-01'", "'2020-01-01 0:0:0.999'"}},
      {"TIMESTAMP(6) NULL", {"'2038-01-19 03:14:07.000001'", "0", "'1970-01-01 0:0:1'"}},
      {"VARCHAR(300) COMPRESSED", {"REPEAT('a', 300)", "''", "'b'"}, "none"},
      {"VARCHAR(254) COMPRESSED CHARSET latin1", {"REPEAT('a', 254)", "''", "'b'"}, "none"},
      {"BLOB COMPRESSED", {"REPEAT('a', 9000)", "''", "NULL"}, "none"},
      {"JSON", {"JSON_ARRAY(REPEAT('a', 70000))", "'1'", "NULL"}, "none"},
      {"CHAR(100) CHARSET utf8mb4", {"'\U0001F600 a  '", "''", "'x'"}},
      {"CHAR(5) CHARSET ucs2", {"'\u0416a '", "'plain'", "''"}},
      {"VARCHAR(9) CHARSET latin1", {"'\u00e9\u20ac'", "'plain '", "''"}},
      {"VARCHAR(9) CHARSET sjis", {"'\u8868'", "'a'", "NULL"}},
      {"VARCHAR(99) COLLATE utf8mb4_unicode_520_nopad_ci", {"'\u00e9'", "'a\r\nb'", "''"}},
      {"TINYTEXT CHARSET utf16", {"'\U0001F600'", "'a'", "''"}},
      {"MEDIUMBLOB", {"X'00ff0a'", "''", "NULL"}},
      {"BINARY(4)", {"X'01'", "X'00000000'", "X'ff202020'"}},
      {"ENUM('a', '\u00e9') CHARSET latin1", {"'\u00e9'", "'a'", "NULL"}},
      {"SET('a', 'b', 'c', 'd', 'x', 'f', 'g', 'h', '\u00e9') CHARSET utf8mb4",
       {"'a,\u00e9'", "''", "'b'"}},
      {"UUID",
       {"'123e4567-e89b-12d3-a456-426655440000'", "'f81d4fae-7dec-41d0-a765-00a0c91e6bf6'",
        "'00000000-0000-0000-0000-000000000000'"},
       ":uuid"},
      {"INET6", {"'2001:db8::'", "'::ffff:1.2.3.4'", "'::1'"}, ":inet"},
      {"INT AS (c4 + 1) VIRTUAL", {"DEFAULT", "DEFAULT", "DEFAULT"}},
  };
}

TEST_F(Changes, SpellEveryTypeAsSelectDoes) {
  const std::vector<Sample> columns = samples();
  std::string definitions = "id INT PRIMARY KEY";
  std::string templates;
  std::array<std::string, 3> rows{"1", "2", "3"};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    definitions += fmt::format(", c{} {}", i, columns[i].type);
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row] += ", " + columns[i].values[row];
    if (columns[i].filter == "none") continue;
    templates += fmt::format("'c{0}:{{c{0}{1}:hex}}', ", i, columns[i].filter);
  }
  const std::string insert =
      fmt::format("INSERT INTO wide VALUES ({}), ({}), ({})", rows[0], rows[1], rows[2]);
  sql("SET time_zone = '+00:00'");
  sql("CREATE TABLE wide (" + definitions + ")");
  sql(insert);
  Keys keys{"c4:bystander"};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].filter == "none") continue;
    for (const auto& row :
         database().query(fmt::format("SELECT c{0}{1} FROM wide WHERE c{0} IS NOT NULL", i,
                                      columns[i].type.starts_with("BIT") ? " + 0" : ""))) {
      keys.insert(fmt::format("c{}:{}", i, hex(row[0])));
    }
  }
  start("rules = [{table = 'app.wide', keys = [" + templates + "]}]");
  for (const char* compress : {"ON", "OFF"}) {
    sql(fmt::format("SET GLOBAL log_bin_compress = {}", compress));
    for (const std::string& change :
         {"UPDATE wide SET id = id + 10"s, "DELETE FROM wide"s, insert}) {
      cache(keys);
      sql(change);
      EXPECT_EQ(survivors(), Keys{"c4:bystander"}) << compress << ": " << change.substr(0, 30);
    }
  }
}

TEST_F(Changes, WithIllegalKeysAreReportedAndHarmNoOther) {
  start();
  cache({"user:1", "user:2", "user:3", "name:a", "other"});
  sql("INSERT INTO users (id, name) VALUES (1, 'a\r\nflush_all'), (2, REPEAT('x', 300))");
  EXPECT_EQ(survivors(), (Keys{"user:3", "name:a", "other"}));
  EXPECT_EQ(metric("illegal_keys_total"), 2);
  EXPECT_THAT(invalidator_->log(), AllOf(HasSubstr("illegal key"), Not(HasSubstr("flush_all"))));
}

TEST_F(Changes, AreFollowedAcrossFilesWithAndWithoutChecksums) {
  start();
  cache({"user:1", "user:2", "user:3", "user:4"});
  sql("FLUSH BINARY LOGS");
  sql("INSERT INTO users (id) VALUES (1)");
  sql("SET GLOBAL binlog_checksum = NONE");
  sql("INSERT INTO users (id) VALUES (2)");
  EXPECT_EQ(survivors(), (Keys{"user:3", "user:4"}));
  invalidator_->process().kill();
  invalidator_->launch();
  sql("SET GLOBAL binlog_checksum = CRC32");
  sql("INSERT INTO users (id) VALUES (3)");
  EXPECT_EQ(survivors(), Keys{"user:4"});
}

TEST_F(Changes, OfATransactionLargerThanTheBacklogNeedNoFlush) {
  client_options_ = "max_backlog = 1000";
  start();
  cache({"user:1", "user:60000", "user:150000", "user:150001"});
  sql("INSERT INTO users (id) SELECT seq FROM seq_1_to_150000");
  EXPECT_EQ(survivors(), Keys{"user:150001"});
  EXPECT_EQ(held_by(west_), Keys{"user:150001"});
  EXPECT_EQ(metric("deletes_total", east_), 150000);
}

TEST_F(Changes, OfARowLargerThanAPacketAreRead) {
  sql("ALTER TABLE users ADD photo LONGBLOB FIRST");
  sql("INSERT INTO users (id, photo) VALUES (1, REPEAT('x', 9000000))");
  start();
  cache({"user:1", "user:2", "user:3"});
  sql("UPDATE users SET id = 2");
  EXPECT_EQ(survivors(), Keys{"user:3"});
}

TEST_F(Changes, OfTheTableItselfClearItsPrefixes) {
  sql("CREATE TABLE other (id INT)");
  start("rules = [{table = 'app.users', keys = ['user:{id}', 'count']}]");
  cache({"user:1", "count", "counter"});
  sql("TRUNCATE other");
  sql("ALTER TABLE users ADD INDEX (visits)");
  EXPECT_EQ(survivors(), (Keys{"user:1", "count", "counter"}));

  sql("SET GLOBAL log_bin_compress = ON");
  for (const std::string& change :
       {"TRUNCATE /*" + std::string(300, ' ') + "*/ users", "RENAME TABLE users TO old"s,
        "RENAME TABLE old TO users"s, "DROP DATABASE app"s}) {
    cache({"user:1", "count", "counter"});
    sql(change);
    EXPECT_EQ(survivors(), Keys{"counter"}) << change;
    EXPECT_EQ(held_by(west_), Keys{}) << "memcached has no delete_prefix, so it is flushed";
  }
  sql("SET GLOBAL log_bin_compress = OFF");
  EXPECT_THAT(invalidator_->log(),
              HasSubstr("'truncate ...' was run; clearing all keys of app.users"));
  EXPECT_EQ(metric("keyless_changes_total{cause=\"definition\"}"), 4);
}

TEST_F(Changes, OfATableWithNoPrefixFlush) {
  start("rules = [{table = 'app.users', keys = ['{id}:user']}]");
  cache({"1:user", "other"});
  sql("DROP TABLE users");
  EXPECT_EQ(survivors(), Keys{});
}

TEST_F(Changes, AreReadByTheTablesNewLayout) {
  start();
  sql("ALTER TABLE users ADD note TEXT FIRST, MODIFY id BIGINT UNSIGNED AFTER visits, ENGINE=Aria");
  invalidator_->catch_up();
  cache({"user:1", "user:2", "other"});
  sql("INSERT INTO users (note, id) VALUES ('2', 1)");
  EXPECT_EQ(survivors(), (Keys{"user:2", "other"}));

  sql("ALTER TABLE users DROP name");
  invalidator_->catch_up();
  cache({"user:2", "name:ann"});
  sql("DELETE FROM users WHERE id = 1");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(), HasSubstr("the table has no column name"));
}

TEST_F(Changes, LoggedInPartClearTheTable) {
  sql("INSERT INTO users (id, name) VALUES (1, 'ann')");
  start();
  cache({"name:ann", "other"});
  sql("SET STATEMENT binlog_row_image = MINIMAL FOR UPDATE users SET visits = 1");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(), HasSubstr("binlog_row_image is not FULL"));

  cache({"name:ann"});
  sql("SET GLOBAL binlog_row_metadata = MINIMAL");
  sql("UPDATE users SET visits = 2");
  sql("SET GLOBAL binlog_row_metadata = FULL");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_EQ(metric("keyless_changes_total{cause=\"unreadable_row\"}"), 2);
}

TEST_F(Changes, LoggedAsStatementsClearEveryMappedTable) {
  sql("CREATE TABLE signups (id INT, secret TEXT)");
  sql("CREATE TRIGGER enrol AFTER INSERT ON signups FOR EACH ROW INSERT INTO users (id) VALUES "
      "(1)");
  start();
  cache({"user:1", "other"});
  sql("SET STATEMENT binlog_format = STATEMENT FOR INSERT INTO signups VALUES (1, 'hunter2')");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(),
              AllOf(HasSubstr("binlog_format is not ROW"), Not(HasSubstr("hunter2"))));
}

TEST_F(Changes, LoggedAsStatementsCanBeTakenAtTheirWord) {
  sql("CREATE TABLE heartbeat (id INT)");
  start("trust_statement_text = true\n"s + kUserRules);
  cache({"user:1", "other"});
  sql("SET STATEMENT binlog_format = STATEMENT FOR INSERT INTO heartbeat VALUES (1)");
  EXPECT_EQ(survivors(), (Keys{"user:1", "other"}));
  sql("SET STATEMENT binlog_format = STATEMENT FOR INSERT INTO users (id) VALUES (1)");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_EQ(metric("keyless_changes_total{cause=\"statement\"}"), 2);
}

TEST_F(Changes, ThatLibmariadbCannotReadClearEveryMappedTable) {
  start();
  cache({"user:1", "other"});
  const testing::TempFolder folder;
  sql("SET binlog_format = STATEMENT");
  sql("LOAD DATA INFILE '" + folder.write("rows", "1\tann\t0\n").string() + "' INTO TABLE users");
  sql("SET binlog_format = ROW");
  EXPECT_EQ(survivors(), Keys{"other"});
}

// Leaves the transaction prepared, and its connection closed.
void prepare_xa(const demo::MariaDb& server, const std::string& xid, const std::string& change) {
  Database session(server.root_login());
  session.query("SET pseudo_slave_mode = 1");  // Lets go of the transaction at its prepare.
  for (const std::string& step :
       {"XA START " + xid, change, "XA END " + xid, "XA PREPARE " + xid}) {
    session.query(step);
  }
}

TEST_F(Changes, OfAnXaTransactionWaitForItsCommitEvenAcrossARestart) {
  start();
  prepare_xa(database(), "'kept', 'branch', 7", "INSERT INTO app.users (id) VALUES (1)");
  prepare_xa(database(), "'undone'", "INSERT INTO app.users (id) VALUES (2)");
  sql("INSERT INTO users (id) VALUES (3)");
  invalidator_->catch_up();
  cache({"user:1", "user:2", "user:3"});
  invalidator_->process().kill();
  invalidator_->launch();
  sql("XA ROLLBACK 'undone'");
  EXPECT_EQ(survivors(), (Keys{"user:1", "user:2", "user:3"}));
  sql("XA COMMIT 'kept', 'branch', 7");
  EXPECT_EQ(survivors(), (Keys{"user:2", "user:3"}));
}

TEST_F(Changes, OfAnXaTransactionUnseenOrTooLargeClearTheTable) {
  prepare_xa(database(), "'early'", "INSERT INTO app.users (id) VALUES (0)");
  start();
  prepare_xa(database(), "'large'",
             "INSERT INTO app.users (id) SELECT seq FROM app.seq_1_to_110000");
  for (const char* commit : {"XA COMMIT 'early'", "XA COMMIT 'large'"}) {
    cache({"user:0", "user:110000", "other"});
    sql(commit);
    EXPECT_EQ(survivors(), Keys{"other"}) << commit;
  }
}

}  // namespace
}  // namespace memlease::invalidator
