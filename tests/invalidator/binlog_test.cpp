// What MariaDB and MySQL have in common.

#include <fmt/core.h>

#include <array>

#include "binlog_fixture.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

struct Sample {
  std::string type;
  std::array<std::string, 3> values;
  std::string filter;  // "none" if the type cannot be in a key.
};

// Types that cannot be in a key come first and between the others, so each must be skipped exactly.
std::vector<Sample> samples(bool of_mysql) {
  std::vector<Sample> all{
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
  if (!of_mysql) return all;
  std::erase_if(all, [](const Sample& sample) {
    return sample.type.find("COMPRESSED") != std::string::npos ||
           sample.type.find("nopad") != std::string::npos || sample.filter.starts_with(':');
  });
  return all;
}

TEST_F(Binlog, SpellsEveryTypeAsSelectDoes) {
  const std::vector<Sample> columns = samples(is(Product::kMysql));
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
  sql("SET time_zone = '+00:00', sql_mode = ''");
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
  for (const bool compressed : {true, false}) {
    compress(compressed);
    for (const std::string& change :
         {"UPDATE wide SET id = id + 10"s, "DELETE FROM wide"s, insert}) {
      EXPECT_EQ(left_after(change, keys), Keys{"c4:bystander"})
          << compressed << ": " << change.substr(0, 30);
    }
  }
}

TEST_F(Binlog, IsFollowedAcrossShortNamedFilesWithAndWithoutChecksums) {
  discard_database_afterwards();
  restart_database({"--log-bin=b"});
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

TEST_F(Binlog, ARowLargerThanAPacketIsRead) {
  sql("ALTER TABLE users ADD photo LONGBLOB FIRST");
  sql("INSERT INTO users (id, photo) VALUES (1, REPEAT('x', 9000000))");
  start();
  cache({"user:1", "user:2", "user:3"});
  sql("UPDATE users SET id = 2");
  EXPECT_EQ(survivors(), Keys{"user:3"});
}

TEST_F(Binlog, RowsAreReadByTheTablesNewLayout) {
  start();
  sql("ALTER TABLE users ADD note TEXT FIRST, MODIFY id BIGINT UNSIGNED AFTER visits, "
      "ENGINE=MyISAM");
  invalidator_->catch_up();
  EXPECT_EQ(left_after("INSERT INTO users (note, id) VALUES ('2', 1)", {"user:1", "user:2"}),
            Keys{"user:2"});
}

TEST_F(Binlog, AnAlterThatStartsHarmlesslyClears) {
  sql("CREATE TABLE t (id INT) PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 2))");
  sql("INSERT INTO t VALUES (2)");
  start("rules = [{table = 'app.t', keys = ['t:{id}']}]");
  EXPECT_EQ(left_after("ALTER TABLE t ADD PARTITION (PARTITION q VALUES IN (3))", {"t:2"}),
            Keys{"t:2"});
  compress(true);
  EXPECT_EQ(left_after("ALTER TABLE t /*" + std::string(300, ' ') +
                           "*/ REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1))",
                       {"t:2"}),
            Keys{});
  compress(false);
  EXPECT_EQ(left_after("DROP DATABASE app", {"t:2"}), Keys{});
}

TEST_F(Binlog, RowsLoggedInPartClearWhatTheyLeaveUnknown) {
  sql("INSERT INTO users (id, name) VALUES (1, 'ann')");
  start();
  cache({"user:1", "user:2", "name:ann"});
  sql_with("binlog_row_image = MINIMAL", "UPDATE users SET visits = 1");
  EXPECT_EQ(survivors(), Keys{"user:2"});
  EXPECT_THAT(invalidator_->log(), HasSubstr("binlog_row_image is not FULL"));

  sql("SET GLOBAL binlog_row_metadata = MINIMAL");
  EXPECT_EQ(left_after("UPDATE users SET visits = 2", {"name:ann", "other"}), Keys{"other"});
  EXPECT_TRUE(logs("binlog_row_metadata is MINIMAL"));
  sql("SET GLOBAL binlog_row_metadata = FULL");
  EXPECT_EQ(clearings("unreadable_row"), 2);
}

TEST_F(Binlog, WritesLoggedAsStatementsClearEveryMappedTable) {
  sql("CREATE TABLE signups (id INT, secret TEXT)");
  sql("CREATE TRIGGER enrol AFTER INSERT ON signups FOR EACH ROW INSERT INTO users (id) VALUES "
      "(1)");
  start();
  cache({"user:1", "other"});
  sql_with("binlog_format = STATEMENT", "INSERT INTO signups VALUES (1, 'hunter2')");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(),
              AllOf(HasSubstr("binlog_format is not ROW"), Not(HasSubstr("hunter2"))));
}

TEST_F(Binlog, WritesLoggedAsStatementsCanBeTakenAtTheirWord) {
  sql("CREATE TABLE heartbeat (id INT)");
  start("trust_statement_text = true\n"s + kUserRules);
  cache({"user:1", "other"});
  sql_with("binlog_format = STATEMENT", "INSERT INTO heartbeat VALUES (1)");
  EXPECT_EQ(survivors(), (Keys{"user:1", "other"}));
  sql_with("binlog_format = STATEMENT", "INSERT INTO users (id) VALUES (1)");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_EQ(clearings("statement"), 1);
}

TEST_F(Binlog, ALoadLoggedAsAStatementIsNoLostLog) {
  start();
  cache({"user:1", "other"});
  const testing::TempFolder folder;
  sql("SET binlog_format = STATEMENT");
  sql("LOAD DATA INFILE '" + folder.write("rows", "1\tann\t0\n").string() + "' INTO TABLE users");
  sql("SET binlog_format = ROW");
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(), Not(HasSubstr("lost")));
}

TEST_F(Binlog, TheHeartbeatOfRdsClearsNothing) {
  sql("CREATE TABLE mysql.rds_heartbeat2 (id INT PRIMARY KEY, value BIGINT)");
  start();
  cache({"user:1"});
  sql_with(
      "binlog_format = STATEMENT",
      "INSERT INTO mysql.rds_heartbeat2(id, value) values (1,5) ON DUPLICATE KEY UPDATE value = 5");
  sql("DROP TABLE mysql.rds_heartbeat2");
  EXPECT_EQ(survivors(), Keys{"user:1"});
}

TEST_F(Binlog, AnXaTransactionWaitsForItsCommitEvenAcrossARestart) {
  start();
  prepare_xa("'kept', 'branch', 7", "INSERT INTO app.users (id) VALUES (1)");
  prepare_xa("'undone'", "INSERT INTO app.users (id) VALUES (2)");
  sql("INSERT INTO users (id) VALUES (3)");
  invalidator_->catch_up();
  cache({"user:1", "user:2", "user:3"});
  invalidator_->process().kill();
  invalidator_->launch();
  sql("XA ROLLBACK 'undone'");
  EXPECT_EQ(survivors(), (Keys{"user:1", "user:2", "user:3"}));
  sql("XA COMMIT 'kept', 'branch', 7");
  EXPECT_EQ(survivors(), (Keys{"user:2", "user:3"}));

  for (const char* step : {"XA START 'a'", "DELETE FROM users WHERE id = 3", "XA END 'a'",
                           "XA COMMIT 'a' ONE PHASE"}) {
    sql(step);
  }
  EXPECT_EQ(survivors(), Keys{"user:2"});
}

TEST_F(Binlog, AnXaTransactionUnseenOrTooLargeClearsTheTable) {
  prepare_xa("'early'", "INSERT INTO app.users (id) VALUES (0)");
  start();
  prepare_xa("'large'", "INSERT INTO app.users (id) SELECT n FROM " + database().numbers(110000));
  for (const char* commit : {"XA COMMIT 'early'", "XA COMMIT 'large'"}) {
    cache({"user:0", "user:110000", "other"});
    sql(commit);
    EXPECT_EQ(survivors(), Keys{"other"}) << commit;
  }
}

TEST_F(Binlog, EverySettingThatIsWrongIsNamed) {
  restart_database({"--binlog-format=MIXED", "--binlog-row-image=MINIMAL", "--binlog-do-db=app",
                    "--binlog-ignore-db=other", "--binlog-row-metadata=MINIMAL"});
  EXPECT_THAT(refusal(), AllOf(HasSubstr("binlog_format is MIXED, and must be ROW"),
                               HasSubstr("binlog_row_image is MINIMAL"),
                               HasSubstr("binlog_row_metadata is MINIMAL"),
                               HasSubstr("binlog_do_db"), HasSubstr("binlog_ignore_db")));
}

TEST_F(Binlog, APrimaryThatBecomesASilentReplicaFailsTheHealthCheckOrEndsTheRun) {
  restart_database({"--log-slave-updates=OFF"});
  const std::string become_replica = is(Product::kMysql)
                                         ? "CHANGE REPLICATION SOURCE TO source_host = '127.0.0.1'"
                                         : "CHANGE MASTER TO master_host = '127.0.0.1'";
  start();
  cache({"user:1", "other"});
  sql(become_replica);  // It is never started.
  EXPECT_TRUE(turns_unhealthy("the server is a replica"));
  sql("RESET REPLICA ALL");
  EXPECT_EQ(survivors(), Keys{"other"});

  invalidator_->launch_bare({});
  cache({"user:1"});
  add_users(1);
  ASSERT_TRUE(eventually([this] { return held_by(east_) == Keys{"other"}; }));
  sql(become_replica);
  EXPECT_EQ(exit_code(), 1);
  sql("RESET REPLICA ALL");
  cache({"user:2"});
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"other"}) << "the next run clears what may have been hidden";
}

TEST_F(Binlog, NeedsItsGrantAndTheTlsThatItAskedFor) {
  const std::string user = fmt::format("{}@'127.0.0.1'", demo::DatabaseServer::kLogReader);
  sql("REVOKE REPLICATION SLAVE ON *.* FROM " + user);
  EXPECT_THAT(refusal(), HasSubstr("REPLICATION SLAVE"));
  sql("GRANT REPLICATION SLAVE ON *.* TO " + user);
  EXPECT_THAT(refusal("tls = true\n"s + kUserRules), HasSubstr("SSL"));
}

TEST_F(Binlog, APurgedLogClearsEveryMappedTable) {
  start();
  invalidator_->process().kill();
  cache({"user:1", "other"});
  sql("INSERT INTO users (id) VALUES (1)");
  sql("FLUSH BINARY LOGS");
  ASSERT_TRUE(eventually([] {  // A file stays until its commits are on disk and nobody reads it.
    sql("PURGE BINARY LOGS TO '" + database().query("SHOW BINARY LOGS").back().at(0) + "'");
    return database().query("SHOW BINARY LOGS").size() == 1;
  }));
  invalidator_->launch();
  EXPECT_EQ(survivors(), Keys{"other"});
  EXPECT_THAT(invalidator_->log(), HasSubstr("is lost"));
  EXPECT_EQ(clearings("log_gap"), 1);

  cache({"user:2", "user:3"});
  sql("INSERT INTO users (id) VALUES (2)");
  EXPECT_EQ(survivors(), (Keys{"user:3", "other"}));
}

}  // namespace
}  // namespace memlease::invalidator
