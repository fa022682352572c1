#include "invalidator/binlog/schema.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <set>

#include "invalidator/binlog/column_checks.hpp"
#include "invalidator/binlog/sql_tokens.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using Action = ForeignKey::Action;
using Weight = Fault::Weight;

// A table's name in the server's own letter case.
struct Spelling {
  std::string schema;
  std::string table;

  TableName name() const { return TableName::of(schema, table); }
  auto operator<=>(const Spelling&) const = default;
};

struct Findings {
  std::vector<std::string> blind_spots;  // Why a table's changes may not show in the log.
  std::set<Spelling> parents;            // The tables that cascade into it.
  Tables reached;                        // The mapped tables that its changes reach.
};

std::string quote_name(const std::string& name) {
  return "`" + boost::replace_all_copy(name, "`", "``") + "`";
}

Action parse_action(const std::string& rule) {
  if (rule == "CASCADE") return Action::kCascade;
  return rule == "RESTRICT" || rule == "NO ACTION" ? Action::kNone : Action::kSetNull;
}

bool declares_cascade(const std::string& definition) {
  const std::vector<Token> tokens = tokenize(definition, true);
  for (TokenReader sql(tokens); !sql.done(); sql.take_text()) {
    if (sql.at({"on"}) && sql.at({"delete", "update"}, 1) && sql.at({"cascade", "set"}, 2)) {
      return true;
    }
  }
  return false;
}

class Loader {
 public:
  Loader(MysqlDatabase& database, const Rules& rules)
      : database_(database), rules_(rules), follows_keys_(!logs_cascades()) {}

  Schema run() && {
    for (const Spelling& table : spell_mapped_tables()) visit(table, table.name());
    for (const auto& [table, findings] : findings_) {
      schema_.tables.insert(table.name());
      for (const std::string& text : findings.blind_spots) {
        schema_.faults.push_back({Weight::kBlind, text, findings.reached});
      }
    }
    for (ForeignKey& key : schema_.foreign_keys) key.parent_row_end = row_ends_[key.parent];
    return std::move(schema_);
  }

 private:
  // MySQL 9.6 applies foreign keys above the engine, unless told otherwise. A replica's log is
  // only as complete as its primary's, whose setting cannot be seen from here.
  bool logs_cascades() {
    return database_.value("SHOW GLOBAL VARIABLES LIKE 'innodb_native_foreign_keys'") == "OFF" &&
           database_.query("SHOW REPLICA STATUS").empty();
  }

  std::set<Spelling> spell_mapped_tables() {
    std::string names;
    for (const TableName& table : rules_.tables()) {
      names += fmt::format("{}LOWER({})", names.empty() ? "" : ",", database_.quote(table.table));
    }
    std::set<Spelling> spellings;
    Tables missing = rules_.tables();
    for (const Database::Row& row : database_.query(
             fmt::format("SELECT table_schema, table_name FROM information_schema.tables"
                         " WHERE LOWER(table_name) IN ({})",
                         names))) {
      const Spelling table{row[0], row[1]};
      if (rules_.find(table.name()) == nullptr) continue;
      spellings.insert(table);
      missing.erase(table.name());
    }
    for (const TableName& table : missing) spellings.insert({table.schema, table.table});
    return spellings;
  }

  void visit(const Spelling& table, const TableName& reached) {
    const auto [entry, is_new] = findings_.try_emplace(table);
    Findings& findings = entry->second;
    if (is_new) examine(table, findings);
    if (!findings.reached.insert(reached).second) return;
    for (const Spelling& parent : findings.parents) visit(parent, reached);
  }

  std::string where(const Spelling& table, std::string_view schema_column = "table_schema") {
    return fmt::format(" WHERE {} = {} AND table_name = {}", schema_column,
                       database_.quote(table.schema), database_.quote(table.table));
  }

  std::string lacks_grant(const Spelling& table) {
    std::string user = database_.value("SELECT CURRENT_USER()");
    user = database_.quote(user.substr(0, user.rfind('@'))) + "@" +
           database_.quote(user.substr(user.rfind('@') + 1));
    return fmt::format(
        "this user cannot see the foreign keys of {}; run: GRANT REFERENCES ON {}.* TO {};",
        table.name().to_string(), quote_name(table.schema), user);
  }

  void examine(const Spelling& table, Findings& findings) {
    const std::string name = table.name().to_string();
    const std::vector<Database::Row> kind =
        database_.query("SELECT table_type, engine FROM information_schema.tables" + where(table));
    if (!kind.empty() && kind[0][0] == "VIEW") {
      return findings.blind_spots.push_back(name + " is a view; map the tables that it reads");
    }
    if (!kind.empty() && lists("mrg_myisam,federated,connect,spider", ascii_lower(kind[0][1]))) {
      findings.blind_spots.push_back(fmt::format(
          "the rows of {} lie elsewhere (its engine is {}); map them there", name, kind[0][1]));
    }
    const std::vector<ColumnInfo> columns = read_columns(database_, where(table));
    const auto row_end = std::ranges::find(columns, true, &ColumnInfo::is_row_end);
    if (!kind.empty() && kind[0][0] == "SYSTEM VERSIONED") {
      row_ends_[table.name()] = row_end != columns.end() ? row_end->name : "row_end";
    }
    if (row_end != columns.end() && row_end->type == "bigint") {
      findings.blind_spots.push_back(
          name + " is versioned by transaction id, so its rows are not logged; version it by time");
    }
    check_columns(table.name(), rules_.find(table.name()), columns, schema_.faults);
    if (may_cascade(table, findings) && follows_keys_) read_foreign_keys(table, findings);
  }

  // Unlike information_schema, SHOW CREATE TABLE never hides a table or a key without an error.
  bool may_cascade(const Spelling& table, Findings& findings) {
    try {
      return declares_cascade(database_.value(fmt::format(
          "SHOW CREATE TABLE {}.{}", quote_name(table.schema), quote_name(table.table))));
    } catch (const DatabaseError& error) {
      if (error.is_outage()) throw;
      const std::string name = table.name().to_string();
      if (has_code(error, ER_TABLEACCESS_DENIED_ERROR)) {
        findings.blind_spots.push_back(lacks_grant(table));
      } else if (!has_code(error, ER_NO_SUCH_TABLE) && !has_code(error, ER_BAD_DB_ERROR)) {
        findings.blind_spots.push_back(name + " cannot be checked: " + error.what());
      } else if (rules_.find(table.name()) != nullptr) {
        schema_.faults.push_back({Weight::kWarning, name + " does not exist"});
      }
      return false;
    }
  }

  void read_foreign_keys(const Spelling& table, Findings& findings) {
    std::map<std::string, ForeignKey> keys;
    for (const Database::Row& row :
         database_.query("SELECT constraint_name, delete_rule, update_rule"
                         " FROM information_schema.referential_constraints" +
                         where(table, "constraint_schema"))) {
      const ForeignKey key{.child = table.name(),
                           .on_delete = parse_action(row[1]),
                           .on_update = parse_action(row[2])};
      if (key.on_delete != Action::kNone || key.on_update != Action::kNone) keys[row[0]] = key;
    }
    for (const Database::Row& row : database_.query(
             "SELECT constraint_name, column_name, referenced_table_schema, referenced_table_name,"
             " referenced_column_name FROM information_schema.key_column_usage" +
             where(table) + " AND referenced_table_name IS NOT NULL")) {
      const auto found = keys.find(row[0]);
      if (found == keys.end()) continue;
      const Spelling parent{row[2], row[3]};
      findings.parents.insert(parent);
      found->second.parent = parent.name();
      found->second.columns[ascii_lower(row[1])] = ascii_lower(row[4]);
    }
    for (auto& [name, key] : keys) schema_.foreign_keys.push_back(std::move(key));
    // The table is asked again in case that it has just been dropped or altered.
    if (findings.parents.empty() && may_cascade(table, findings)) {
      findings.blind_spots.push_back(lacks_grant(table));
    }
  }

  MysqlDatabase& database_;
  const Rules& rules_;
  const bool follows_keys_;
  std::map<Spelling, Findings> findings_;
  std::map<TableName, std::string> row_ends_;
  Schema schema_;
};

}  // namespace

Schema Schema::load(MysqlDatabase& database, const Rules& rules) {
  return Loader(database, rules).run();
}

}  // namespace memlease::invalidator
