#include "invalidator/binlog/column_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

// How information_schema marks a date or time in the format from before MariaDB 10.1.
constexpr std::string_view kOldTimeFormat = "mariadb-5.3";

constexpr std::string_view kKeyTypes =
    "tinyint,smallint,mediumint,int,bigint,decimal,bit,year,date,datetime,timestamp,enum,set,char,"
    "varchar,tinytext,text,mediumtext,longtext,binary,varbinary,tinyblob,blob,mediumblob,longblob";

bool is(const ColumnInfo& column, std::string_view mark) {
  return column.definition.find(mark) != std::string::npos;
}

bool is_logged_as_bytes(const ColumnInfo& column) {
  return column.type == "uuid" || column.type.starts_with("inet");
}

// Why the column cannot fill that place; empty if it can.
std::string misfit(const ColumnInfo& column, const KeyTemplate::Part& place) {
  const std::string_view filter = place.first_filter();
  if (is_logged_as_bytes(column)) {
    const std::string own_filter = column.type.substr(0, 4);
    if (filter == own_filter || filter == "hex") return "";
    return fmt::format("is logged as bytes; write {{{}:{}}}", place.column, own_filter);
  }
  if (!lists(kKeyTypes, column.type) || is(column, kOldTimeFormat) || is(column, "COMPRESSED*/")) {
    return "is " + column.definition + ", which cannot be in a key";
  }
  if ((filter == "uuid" || filter == "inet") && !column.type.ends_with("binary")) {
    return "is " + column.definition + ", but its filter needs a binary column";
  }
  return "";
}

}  // namespace

std::vector<ColumnInfo> read_columns(Database& database, const std::string& where) {
  std::vector<ColumnInfo> columns;
  for (const Database::Row& row :
       database.query("SELECT column_name, data_type, column_type, datetime_precision > 0,"
                      " generation_expression = 'ROW END'"
                      " FROM information_schema.columns" +
                      where + " ORDER BY ordinal_position")) {
    columns.push_back({ascii_lower(row[0]), row[1], row[2], row[3] == "1", row[4] == "1"});
  }
  return columns;
}

void check_columns(const TableName& table, const Rule* rule, const std::vector<ColumnInfo>& columns,
                   Faults& faults) {
  const auto about = [&](const std::string& column, const std::string& why) {
    return fmt::format("column {} of {} {}", column, table.to_string(), why);
  };
  for (const ColumnInfo& column : columns) {
    if (!is(column, kOldTimeFormat) || !column.has_fraction) continue;
    faults.push_back(
        {Fault::Weight::kBlind,
         about(column.name,
               "has an old format whose size is not logged; run ALTER TABLE ... FORCE"),
         {table}});
  }
  if (rule == nullptr || columns.empty()) return;
  for (const KeyTemplate& key : rule->keys) {
    for (const KeyTemplate::Part* place : key.columns()) {
      const auto column = std::ranges::find(columns, place->column, &ColumnInfo::name);
      const std::string why = column == columns.end() ? "does not exist" : misfit(*column, *place);
      if (why.empty()) continue;
      // Without its filter, such a column gives a key that looks right and is wrong.
      const bool misleads = column != columns.end() && is_logged_as_bytes(*column);
      faults.push_back({misleads ? Fault::Weight::kBlind : Fault::Weight::kError,
                        about(place->column, why), misleads ? Tables{table} : Tables()});
    }
  }
}

}  // namespace memlease::invalidator
