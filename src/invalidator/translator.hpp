#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "invalidator/column_text.hpp"
#include "invalidator/invalidations.hpp"
#include "invalidator/log_stream.hpp"
#include "invalidator/settings.hpp"
#include "invalidator/statement.hpp"
#include "invalidator/status.hpp"
#include "invalidator/table_map.hpp"

namespace memlease::invalidator {

// Turns changes into invalidations by the rules, and adds them to `out`. Where a change gives no
// keys it says so, in the log and the metrics, and clears all keys of the tables concerned.
class Translator {
 public:
  Translator(const Settings& settings, Database& database, Status& status);

  // A table's id is valid from its map to the end of the transaction.
  void map_table(const Event& table_map);
  void forget_tables() { tables_.clear(); }

  void rows(const Event& event, Invalidations& out);
  void statement(const Statement& statement, Invalidations& out);
  void clear_all(Cause cause, const std::string& why, Invalidations& out);

 private:
  using Rules = std::vector<const Rule*>;

  struct Table {
    Rules rules;  // Empty if the table is not mapped.
    std::vector<Column> columns;
    std::string defect;  // Why the columns could not be read, if so.
  };

  void read_rows(const Table& table, const Event& event, Invalidations& out);
  void add_keys(const Table& table, const std::vector<Cell>& cells, std::size_t row_start,
                Invalidations& out);
  void clear(const Rules& rules, Cause cause, const std::string& why, Invalidations& out);

  const Settings& settings_;
  Status& status_;
  ColumnText column_text_;
  std::map<TableName, Rules> rules_by_table_;
  std::map<std::uint64_t, Table> tables_;
};

}  // namespace memlease::invalidator
