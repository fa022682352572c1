#include "invalidator/translator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "invalidator/log.hpp"
#include "invalidator/text.hpp"
#include "memlease/key.hpp"

namespace memlease::invalidator {
namespace {

// Only a prepared XA transaction gathers this many: other keys are sent on as they are read.
constexpr std::size_t kMaxGatheredKeys = 100'000;

// A statement is in its client's character set, so any two names outside ASCII may be the same.
bool may_be_same(const std::string& in_statement, const std::string& in_rule) {
  return in_statement == in_rule || (!is_ascii(in_statement) && !is_ascii(in_rule));
}

bool names(const Statement& statement, const TableName& mapped) {
  return std::ranges::any_of(statement.tables, [&](const TableName& name) {
    return may_be_same(name.database, mapped.database) &&
           (name.table.empty() || may_be_same(name.table, mapped.table));
  });
}

}  // namespace

Translator::Translator(const Settings& settings, Database& database, Status& status)
    : settings_(settings), status_(status), column_text_(database) {
  for (const Rule& rule : settings.rules) {
    rules_by_table_[{ascii_lower(rule.database), ascii_lower(rule.table)}].push_back(&rule);
  }
}

void Translator::map_table(const Event& table_map) {
  Table& table = tables_[table_map.table_id] = {};
  const auto found =
      rules_by_table_.find({ascii_lower(table_map.database), ascii_lower(table_map.table)});
  if (found == rules_by_table_.end()) return;
  table.rules = found->second;
  try {
    table.columns = read_table_map(table_map.data);
  } catch (const Unreadable& error) {
    table.defect = error.what();
  }
}

void Translator::rows(const Event& event, Invalidations& out) {
  if (event.data.empty()) return;
  const auto found = tables_.find(event.table_id);
  if (found == tables_.end()) {
    return clear_all(Cause::kUnreadableRow, "rows came with no table map", out);
  }
  const Table& table = found->second;
  if (table.rules.empty()) return;
  if (out.keys.size() > kMaxGatheredKeys) {
    return clear(table.rules, Cause::kXa, "an XA transaction has too many keys to keep", out);
  }
  try {
    read_rows(table, event, out);
  } catch (const Unreadable& error) {
    clear(table.rules, Cause::kUnreadableRow, error.what(), out);
  }
}

void Translator::statement(const Statement& statement, Invalidations& out) {
  Rules named;
  for (const auto& [table, rules] : rules_by_table_) {
    if (names(statement, table)) named.insert(named.end(), rules.begin(), rules.end());
  }
  const std::string what = "the statement '" + statement.verb + " ...'";
  if (statement.kind == Statement::Kind::kDefinition) {
    if (!named.empty()) clear(named, Cause::kDefinition, what + " was run", out);
    return;
  }
  const std::string why = what + " was logged in place of its rows (binlog_format is not ROW)";
  if (settings_.trust_statement_text) {
    clear(named, Cause::kStatement, why, out);
  } else {  // It may reach any table through a trigger, a view or a stored function.
    clear_all(Cause::kStatement, why, out);
  }
}

void Translator::clear_all(Cause cause, const std::string& why, Invalidations& out) {
  Rules all;
  for (const Rule& rule : settings_.rules) all.push_back(&rule);
  clear(all, cause, why, out);
}

void Translator::read_rows(const Table& table, const Event& event, Invalidations& out) {
  if (!table.defect.empty()) throw Unreadable(table.defect);
  std::vector<Cell> cells;
  for (ByteReader images(event.data); !images.empty(); ++status_.rows) {
    const std::size_t row_start = out.keys.size();
    cells.assign(table.columns.size(), {});
    read_row(images, table.columns, event.columns, cells);
    add_keys(table, cells, row_start, out);
    if (event.columns_after.empty()) continue;
    read_row(images, table.columns, event.columns_after, cells);
    add_keys(table, cells, row_start, out);
  }
}

// The keys from `row_start` on are this row's: an update seldom changes them.
void Translator::add_keys(const Table& table, const std::vector<Cell>& cells, std::size_t row_start,
                          Invalidations& out) {
  const KeyTemplate::Lookup lookup = [&](const std::string& name) -> std::optional<std::string> {
    const auto column = std::ranges::find(table.columns, name, &Column::name);
    if (column == table.columns.end()) throw Unreadable("the table has no column " + name);
    const Cell& cell = cells[column - table.columns.begin()];
    if (!cell.logged) throw Unreadable("a row lacks " + name + " (binlog_row_image is not FULL)");
    if (!cell.bytes) return std::nullopt;
    return column_text_(*column, *cell.bytes);
  };
  for (const Rule* rule : table.rules) {
    for (const KeyTemplate& key_template : rule->keys) {
      std::optional<std::string> key = key_template.render(lookup);
      const auto row_keys = out.keys.begin() + static_cast<std::ptrdiff_t>(row_start);
      if (!key || std::find(row_keys, out.keys.end(), *key) != out.keys.end()) continue;
      if (is_valid_key(*key)) {
        out.keys.push_back(std::move(*key));
        continue;
      }
      // Clearing the table instead would let anyone who can type a space empty the cache.
      ++status_.illegal_keys;
      log_recurring("illegal key " + rule->name(),
                    fmt::format("a row of {} makes an illegal key of {} bytes under '{}', which is "
                                "not deleted; the url and hex filters make any value legal",
                                rule->name(), key->size(), key_template.prefix()));
    }
  }
}

void Translator::clear(const Rules& rules, Cause cause, const std::string& why,
                       Invalidations& out) {
  std::string tables;
  for (const Rule* rule : rules) {
    tables += (tables.empty() ? "" : ", ") + rule->name();
    for (const KeyTemplate& key : rule->keys) {
      if (key.fields().empty()) {
        out.keys.push_back(key.prefix());
      } else {
        out.prefixes.insert(key.prefix());
      }
    }
  }
  const auto index = static_cast<std::size_t>(cause);
  ++status_.keyless_changes[index];
  log_recurring(
      kCauseNames[index] + tables,
      why + (rules.empty() ? "; it names no mapped table" : "; clearing all keys of " + tables));
}

}  // namespace memlease::invalidator
