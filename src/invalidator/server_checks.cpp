#include "invalidator/server_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using Filter = KeyTemplate::Filter;

// How information_schema marks a date or time in the format from before MariaDB 10.1.
constexpr std::string_view kOldTimeFormat = "mariadb-5.3";

struct ColumnInfo {
  std::string name;
  std::string type;
  std::string definition;
  bool has_fraction;
  std::string privileges;

  bool is(std::string_view mark) const { return definition.find(mark) != std::string::npos; }
};

bool lists(const std::string& comma_separated, const std::string& name) {
  return ascii_lower("," + comma_separated + ",").find(ascii_lower("," + name + ",")) !=
         std::string::npos;
}

void check_variables(Database& database, Findings& findings) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kNeeded{{
      {"log_bin", "ON"},
      {"binlog_format", "ROW"},
      {"binlog_row_image", "FULL"},
      {"binlog_row_metadata", "FULL"},
  }};
  for (const auto& [name, needed] : kNeeded) {
    const std::string value = database.value(fmt::format("SHOW GLOBAL VARIABLES LIKE '{}'", name));
    if (value == needed) continue;
    findings.errors.push_back(fmt::format("the server's {} is {}, and must be {}", name,
                                          value.empty() ? "missing" : value, needed));
  }
  if (database.value("SELECT @@log_slave_updates") == "0" &&
      !database.query("SHOW ALL SLAVES STATUS").empty()) {
    findings.errors.emplace_back("the server is a replica, so its log_slave_updates must be ON");
  }
}

void check_filters(Database& database, const std::vector<Rule>& rules, Findings& findings) {
  for (const Database::Row& row : database.query("SHOW MASTER STATUS")) {
    const std::string& only = row[2];
    const std::string& ignored = row[3];
    for (const Rule& rule : rules) {
      if (only.empty() ? !lists(ignored, rule.database) : lists(only, rule.database)) continue;
      findings.errors.push_back("binlog_do_db or binlog_ignore_db keeps " + rule.name() +
                                " out of the log");
    }
  }
}

// Why the column cannot fill that field; empty if it can.
std::string misfit(const ColumnInfo& column, const KeyTemplate::Field& field) {
  constexpr std::string_view kKeyTypes =
      "tinyint,smallint,mediumint,int,bigint,decimal,bit,year,date,datetime,timestamp,enum,set,"
      "char,varchar,tinytext,text,mediumtext,longtext,binary,varbinary,tinyblob,blob,mediumblob,"
      "longblob";
  const auto starts_with = [&](Filter filter) {
    return !field.filters.empty() && field.filters.front() == filter;
  };
  if (column.type == "uuid" || column.type.starts_with("inet")) {
    const std::string name = column.type.substr(0, 4);
    if (starts_with(name == "uuid" ? Filter::kUuid : Filter::kInet)) return "";
    if (starts_with(Filter::kHex)) return "";
    return fmt::format("is logged as bytes; write {{{}:{}}}", field.column, name);
  }
  if (!lists(std::string(kKeyTypes), column.type) || column.is(kOldTimeFormat) ||
      column.is("COMPRESSED*/")) {
    return "is " + column.definition + ", which cannot be in a key";
  }
  if ((starts_with(Filter::kUuid) || starts_with(Filter::kInet)) &&
      !column.type.ends_with("binary")) {
    return "is " + column.definition + ", but its filter needs a binary column";
  }
  return "";
}

void check_columns(const Rule& rule, const std::vector<ColumnInfo>& columns, Findings& findings) {
  const auto reject = [&](const std::string& column, const std::string& why) {
    findings.errors.push_back(fmt::format("column {} of {} {}", column, rule.name(), why));
  };
  for (const ColumnInfo& column : columns) {
    if (column.is(kOldTimeFormat) && column.has_fraction) {
      reject(column.name, "has an old format whose size is not logged; run ALTER TABLE ... FORCE");
    }
  }
  for (const KeyTemplate& key : rule.keys) {
    for (const KeyTemplate::Field& field : key.fields()) {
      const auto column = std::ranges::find(columns, field.column, &ColumnInfo::name);
      const std::string why = column == columns.end() ? "does not exist" : misfit(*column, field);
      if (!why.empty()) reject(field.column, why);
    }
  }
}

void find_cascades(Database& database, const Rule& rule, Findings& findings) {
  for (const Database::Row& row : database.query(
           fmt::format("SELECT constraint_name, referenced_table_name, delete_rule, update_rule"
                       " FROM information_schema.referential_constraints"
                       " WHERE constraint_schema = {0} AND table_name = {1}"
                       " AND (delete_rule NOT IN {2} OR update_rule NOT IN {2})",
                       database.quote(rule.database), database.quote(rule.table),
                       "('RESTRICT', 'NO ACTION')"))) {
    findings.cascades.push_back(
        fmt::format("foreign key {} (ON DELETE {}, ON UPDATE {}) lets a change to {} change {} "
                    "without reaching the log, so those rows' keys will not be deleted",
                    row[0], row[2], row[3], row[1], rule.name()));
  }
}

void check_table(Database& database, const Rule& rule, Findings& findings) {
  const std::string where = fmt::format(" WHERE table_schema = {} AND table_name = {}",
                                        database.quote(rule.database), database.quote(rule.table));
  if (database.value("SELECT table_type FROM information_schema.tables" + where) == "VIEW") {
    findings.errors.push_back(rule.name() + " is a view; map the tables that it reads");
    return;
  }
  std::vector<ColumnInfo> columns;
  for (const Database::Row& row :
       database.query("SELECT column_name, data_type, column_type, datetime_precision > 0,"
                      " privileges FROM information_schema.columns" +
                      where)) {
    columns.push_back({ascii_lower(row[0]), row[1], row[2], row[3] == "1", row[4]});
  }
  if (columns.empty()) {
    findings.warnings.push_back(rule.name() +
                                " does not exist, or this user lacks REFERENCES on it; its columns "
                                "and foreign keys are not checked");
    return;
  }
  check_columns(rule, columns, findings);
  if (columns.front().privileges == "select") {  // That alone does not show foreign keys.
    findings.warnings.push_back("this user lacks REFERENCES on " + rule.name() +
                                "; its foreign keys are not checked");
  }
  find_cascades(database, rule, findings);
}

}  // namespace

Findings check_server(Database& database, const std::vector<Rule>& rules) {
  Findings findings;
  check_variables(database, findings);
  check_filters(database, rules, findings);
  for (const Rule& rule : rules) check_table(database, rule, findings);
  return findings;
}

}  // namespace memlease::invalidator
