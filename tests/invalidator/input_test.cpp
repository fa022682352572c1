// What the invalidator reads that needs no database: templates, SQL, settings and its state.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "invalidator/byte_reader.hpp"
#include "invalidator/key_template.hpp"
#include "invalidator/settings.hpp"
#include "invalidator/state_file.hpp"
#include "invalidator/statement.hpp"
#include "invalidator/table_map.hpp"
#include "memlease/config.hpp"
#include "support/temp_folder.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Kind = Statement::Kind;

std::optional<std::string> render(std::string_view text, const std::optional<std::string>& value) {
  return KeyTemplate(text).render([&](const std::string& column) -> std::optional<std::string> {
    return column == "v" ? value : column;
  });
}

TEST(KeyTemplate, FillsItsFields) {
  EXPECT_EQ(render("a:{v}:{ Other }!", "1"), "a:1:other!");
  EXPECT_EQ(render("{{tag}}:{{{v}}}", "1"), "{tag}:{1}");
  EXPECT_EQ(render("{v:lower:url}", "A b@\xc3\x89~"), "a%20b%40%C3%89~");
  EXPECT_EQ(render("{v:hex:upper}", "\0\xab"s), "00AB");
  EXPECT_EQ(render("{v:inet}", "\x7f\0\0\1"s), "127.0.0.1");
  EXPECT_EQ(render("a:{v}", std::nullopt), std::nullopt);
  EXPECT_THROW(render("{v:uuid}", "short"), Unreadable);
  EXPECT_EQ(KeyTemplate("a{{:{v}:b").prefix(), "a{:");
}

TEST(KeyTemplate, RefusesWhatCannotMakeAKey) {
  for (const char* text : {"", "a {v}", "{v", "v}", "{}", "{a{b}}", "{v:base64}"}) {
    EXPECT_THROW(KeyTemplate{text}, std::invalid_argument) << text;
  }
}

std::string tables_of(const Statement& statement) {
  std::string names;
  for (const auto& [database, table] : statement.tables) {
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
       {"", "# dummy", "BEGIN", "SAVEPOINT t", "ROLLBACK TO `t`", "GRANT ALL ON t TO u",
        "FLUSH TABLES", "CREATE TABLE IF NOT EXISTS t (id INT)",
        "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t", "CREATE DATABASE db",
        "CREATE INDEX i ON t (a)", "OPTIMIZE TABLE t", "ANALYZE TABLE t", "ALTER USER t",
        "ALTER TABLE t ADD UNIQUE KEY (a, b), DROP INDEX i, ALGORITHM=INPLACE",
        "CREATE DEFINER=u@h TRIGGER g AFTER INSERT ON t FOR EACH ROW DELETE FROM t"}) {
    EXPECT_EQ(classify(sql, "db").kind, Kind::kHarmless) << sql;
  }
}

TEST(Statement, TakesAnythingElseForAWrite) {
  const Statement update = classify("UPDATE o.t SET a = 'u'", "db");
  EXPECT_EQ(update.kind, Kind::kWrite);
  EXPECT_EQ(tables_of(update), "db.a db.set db.update o.t");
  EXPECT_EQ(classify("SELECT f()", "db").kind, Kind::kWrite);
  EXPECT_EQ(classify("ANALYZE DELETE FROM t", "db").kind, Kind::kWrite);
  EXPECT_EQ(classify("COMMIT", "db").kind, Kind::kEnd);
}

TEST(TableMap, ThrowsIfItIsCutShort) {
  const std::string map = "\1d\0\1t\0\2\x03\x0f\2\x10\0\0\4\4\1a\1b"s;
  EXPECT_EQ(read_table_map(map).at(1).name, "b");
  for (std::size_t size = 0; size < map.size(); ++size) {
    EXPECT_THROW(read_table_map(map.substr(0, size)), Unreadable) << size;
  }
}

TEST(Settings, ReadsTheExample) {
  EXPECT_EQ(Config::load(EXAMPLE_CONFIG).clusters.size(), 2);
  EXPECT_EQ(Settings::load(EXAMPLE_CONFIG).rules.at(1).name(), "shop.orders");
}

TEST(Settings, ReadsFilesSavedOnWindows) {
  const testing::TempFolder folder;
  folder.write("password", "\uFEFFse cret\r\n");
  const Settings settings = Settings::load(
      folder.write("c.toml",
                   "\uFEFF[invalidator]\r\nuser = 'u '\r\npassword_file = 'password'\r\n"
                   "state_file = 's'\r\nrules = [{table = ' a . b', keys = ['k']}]\r\n"));
  EXPECT_EQ(settings.login.user, "u");
  EXPECT_EQ(settings.login.password, "se cret");
  EXPECT_EQ(settings.state_file, folder.path() / "s");
  EXPECT_EQ(settings.rules.at(0).name(), "a.b");
}

TEST(Settings, NamesWhatIsWrong) {
  const testing::TempFolder folder;
  const std::string start = "[invalidator]\nuser = 'u'\nstate_file = 's'\n";
  const std::string rules = "rules = [{table = 'a.b', keys = ['k']}]\n";
  const std::map<std::string, std::string> cases{
      {"", "no [invalidator] table"},
      {"[invalidator]\n" + rules, "needs a user"},
      {start, "needs at least one"},
      {start + rules + "pasword = 'x'", "line 5: unknown key \"pasword\""},
      {start + rules + "port = '3306'", "line 5: port must be a whole number"},
      {start + rules + "port = 70000", "a port from 1 to 65535"},
      {start + rules + "tls_ca_file = 'ca'", "needs tls = true"},
      {start + rules + "password_file = 'none'", "cannot read the password file"},
      {start + "rules = [{table = 'b', keys = ['k']}]", "DATABASE.TABLE"},
      {start + "rules = [{table = 'a.b', keys = []}]", "needs keys"},
      {start + "rules = [{table = 'a.b', keys = ['{id']}]", "line 4: in the key '{id'"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { Settings::load(folder.write("c.toml", each.first)); },
                ThrowsMessage<ConfigError>(HasSubstr(each.second)));
  }
}

TEST(StateFile, KeepsProgressForOneInvalidatorAtATime) {
  const testing::TempFolder folder;
  const std::filesystem::path path = folder.path() / "state";
  Progress progress = Progress::at({"my log.000002", 5'000'000'000});
  progress.resume = {{"my log.000001", 4}, 77};
  {
    StateFile state(path);
    EXPECT_EQ(state.saved(), std::nullopt);
    state.save(progress);
    EXPECT_THAT([&] { StateFile{path}; },
                ThrowsMessage<std::runtime_error>(HasSubstr("another invalidator")));
  }
  EXPECT_EQ(StateFile(path).saved(), progress);
}

TEST(StateFile, LeavesAnyOtherFileAlone) {
  const testing::TempFolder folder;
  EXPECT_THAT([&] { StateFile{folder.write("notes", "precious")}; },
              ThrowsMessage<std::runtime_error>(HasSubstr("not an invalidator's state file")));
  EXPECT_EQ(folder.read("notes"), "precious");
}

TEST(LogPosition, OrdersFilesByNumber) {
  EXPECT_LT((LogPosition{"log.000001", 900}), (LogPosition{"log.000002", 4}));
  EXPECT_LT((LogPosition{"log.999999", 900}), (LogPosition{"log.1000000", 4}));
}

}  // namespace
}  // namespace memlease::invalidator
