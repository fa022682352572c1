#include "invalidator/binlog/row_translator.hpp"

#include <algorithm>

namespace memlease::invalidator {
namespace {

using Change = Event::Change;

constexpr Reason kPartialRow{Cause::kUnreadableRow,
                             "a row lacks a key's column (binlog_row_image is not FULL)"};
constexpr Reason kCascaded{Cause::kCascade, "a foreign key may have changed rows unlogged"};

// Text matches its parent's by a collation, so "Ann" may refer to "ann ".
bool is_matched_exactly(const Column& column) {
  return column.kind == Column::Kind::kInteger || column.kind == Column::Kind::kDate ||
         (column.kind == Column::Kind::kChar && column.collation == kBinaryCollation) ||
         (column.kind == Column::Kind::kString && column.collation == kBinaryCollation);
}

}  // namespace

std::size_t RowTranslator::Table::index_of(const std::string& column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  if (found == columns.end()) throw Unreadable("the table has no column " + column);
  return found - columns.begin();
}

void RowTranslator::map_table(const Event& table_map) {
  Table& table = tables_[table_map.number] = {TableName::of(table_map.database, table_map.table)};
  table.rule = translator_.rules().find(table.name);
  table.cascades = cascades_.from(table.name);
  if (table.rule == nullptr && table.cascades.empty()) return;
  try {
    table.columns = read_table_map(table_map.data, flavor_);
  } catch (const Unreadable& error) {
    table.defect = error.what();
  }
}

void RowTranslator::add_rows(const Event& event, Invalidations& out) {
  if (event.data.empty()) return;
  try {
    const auto found = tables_.find(event.number);
    if (found == tables_.end()) throw Unreadable("rows came with no table map");
    const Table& table = found->second;
    const bool may_cascade = !table.cascades.empty() && event.change != Change::kInsert;
    if (table.rule != nullptr || may_cascade) read_rows(table, event, out);
  } catch (const Unreadable& error) {
    clear_table(event, {Cause::kUnreadableRow, error.what()}, out);
  }
}

void RowTranslator::clear_table(const Event& event, const Reason& reason,
                                Invalidations& out) const {
  const auto found = tables_.find(event.number);
  translator_.clear(found == tables_.end() ? translator_.rules().tables()
                                           : cascades_.with_descendants({found->second.name}),
                    reason, out);
}

void RowTranslator::read_rows(const Table& table, const Event& event, Invalidations& out) {
  if (!table.defect.empty()) throw Unreadable(table.defect);
  Image first;
  Image second;
  for (ByteReader images(event.data); !images.empty();) {
    if (table.rule != nullptr) translator_.count_row();
    first.assign(table.columns.size(), {});
    read_row(images, table.columns, event.columns, first);
    add_own_keys(table, first, out);
    if (event.change == Change::kDelete) add_cascades(table, first, nullptr, out);
    if (event.change == Change::kDelete || event.change == Change::kInsert) continue;

    if (event.change == Change::kPartialUpdate) skip_value_options(images, table.columns);
    second = first;
    read_row(images, table.columns, event.columns_after, second);
    add_own_keys(table, second, out);
    add_cascades(table, first, &second, out);
  }
}

void RowTranslator::add_own_keys(const Table& table, const Image& image, Invalidations& out) {
  if (table.rule == nullptr) return;
  const auto row = [&](const std::string& column) {
    const std::size_t index = table.index_of(column);
    return text_of(table.columns[index], image[index]);
  };
  translator_.add_row(*table.rule, std::cref(row), kPartialRow, out);
}

// `after` is null for a delete.
void RowTranslator::add_cascades(const Table& table, const Image& before, const Image* after,
                                 Invalidations& out) {
  for (const Cascade& cascade : table.cascades) {
    if (cascade.on_delete != (after == nullptr)) continue;
    bool changed = after == nullptr;
    bool was_null = false;
    for (const std::string& column : cascade.referenced) {
      const std::size_t index = table.index_of(column);
      changed = changed || (*after)[index] != before[index];
      was_null = was_null || (before[index].logged && !before[index].bytes);
    }
    if (!changed || was_null) continue;
    for (const Image* image : {&before, cascade.takes_new_values ? after : nullptr}) {
      if (image == nullptr) continue;
      const auto child_row = [&](const std::string& column) {
        const auto known = cascade.known.find(column);
        if (known == cascade.known.end()) return Text::unknown();
        const std::size_t index = table.index_of(known->second);
        if (!is_matched_exactly(table.columns[index])) return Text::unknown();
        return text_of(table.columns[index], (*image)[index]);
      };
      translator_.add_row(*cascade.rule, std::cref(child_row), kCascaded, out);
    }
  }
}

Text RowTranslator::text_of(const Column& column, const Cell& cell) {
  if (!cell.logged) return Text::unknown();
  return cell.bytes ? Text::whole(column_text_(column, *cell.bytes)) : Text::null();
}

}  // namespace memlease::invalidator
