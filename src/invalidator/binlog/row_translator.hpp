#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "invalidator/binlog/cascades.hpp"
#include "invalidator/binlog/column_text.hpp"
#include "invalidator/binlog/event.hpp"
#include "invalidator/binlog/table_map.hpp"
#include "invalidator/translator.hpp"

namespace memlease::invalidator {

// Turns the binary log's rows into invalidations, with those of the rows that they cascade to.
// Every call may throw DatabaseError.
class RowTranslator {
 public:
  // `cascades` may change only when no table is mapped.
  RowTranslator(const Translator& translator, const Cascades& cascades, ColumnText& column_text,
                Flavor flavor)
      : translator_(translator), cascades_(cascades), column_text_(column_text), flavor_(flavor) {}

  // A table's id is valid from its map to the end of the transaction.
  void map_table(const Event& table_map);
  void forget_tables() { tables_.clear(); }

  void add_rows(const Event& event, Invalidations& out);

  // In place of add_rows(), clears all that the rows may have changed.
  void clear_table(const Event& event, const Reason& reason, Invalidations& out) const;

 private:
  using Image = std::vector<Cell>;

  struct Table {
    TableName name;
    const Rule* rule = nullptr;
    std::span<const Cascade> cascades;
    std::vector<Column> columns;
    std::string defect;  // Why the columns could not be read, if so.

    std::size_t index_of(const std::string& column) const;
  };

  void read_rows(const Table& table, const Event& event, Invalidations& out);
  void add_own_keys(const Table& table, const Image& image, Invalidations& out);
  void add_cascades(const Table& table, const Image& before, const Image* after,
                    Invalidations& out);
  Text text_of(const Column& column, const Cell& cell);

  const Translator& translator_;
  const Cascades& cascades_;
  ColumnText& column_text_;
  const Flavor flavor_;
  std::map<std::uint64_t, Table> tables_;
};

}  // namespace memlease::invalidator
