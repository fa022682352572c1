#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "invalidator/key_template.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {

// Names match in any ASCII letter case, so they are kept in lower case.
struct TableName {
  std::string schema;  // What MariaDB and MySQL call a database.
  std::string table;

  static TableName of(std::string_view schema, std::string_view table) {
    return {ascii_lower(schema), ascii_lower(table)};
  }

  std::string to_string() const { return schema + "." + table; }
  auto operator<=>(const TableName&) const = default;
};

using Tables = std::set<TableName>;

// The keys that one table's rows are cached under.
struct Rule {
  TableName table;
  std::vector<KeyTemplate> keys;
};

// One rule for each mapped table.
class Rules {
 public:
  void add(const TableName& table, KeyTemplate key) {
    by_table_.try_emplace(table, Rule{table}).first->second.keys.push_back(std::move(key));
    tables_.insert(table);
  }

  // Null if the table is not mapped.
  const Rule* find(const TableName& table) const {
    const auto found = by_table_.find(table);
    return found == by_table_.end() ? nullptr : &found->second;
  }

  const Rule& at(const TableName& table) const { return by_table_.at(table); }
  const Tables& tables() const { return tables_; }

 private:
  std::map<TableName, Rule> by_table_;
  Tables tables_;
};

}  // namespace memlease::invalidator
