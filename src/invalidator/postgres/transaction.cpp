#include "invalidator/postgres/transaction.hpp"

namespace memlease::invalidator {
namespace {

constexpr Reason kMissingOldValue{
    Cause::kUnreadableRow,
    "a row lacks a key's column (it is gone, or not in the replica identity)"};

template <typename Relations>
Tables tables_of(const Relations& relations, const Catalog& catalog) {
  Tables tables;
  for (const Oid relation : relations) {
    for (const Rule* rule : catalog.rules_of(relation)) tables.insert(rule->table);
  }
  return tables;
}

}  // namespace

void Transaction::add_change(const Message& change, const std::vector<PublishedColumn>& layout,
                             const Catalog& catalog, const Translator& translator) {
  const std::span rules = catalog.rules_of(change.relation);
  if (rules.empty()) {
    passed_over.insert(change.relation);
    return;
  }
  translator.count_row();
  const auto old_row = [&](const std::string& name) { return change.old_value(layout, name); };
  const auto new_row = [&](const std::string& name) { return change.new_value(layout, name); };
  for (const Rule* rule : rules) {
    tables.insert(rule->table);
    try {
      if (change.kind != Message::Kind::kInsert) {
        translator.add_row(*rule, std::cref(old_row), kMissingOldValue, keys);
      }
      if (change.kind != Message::Kind::kDelete) {
        translator.add_row(*rule, std::cref(new_row), kMissingOldValue, keys);
      }
    } catch (const Unreadable& error) {
      translator.clear({rule->table}, {Cause::kUnreadableRow, error.what()}, keys);
    }
  }
}

void Transaction::add_truncation(const Message& truncation, const Catalog& catalog,
                                 const Translator& translator) {
  const Tables truncated = tables_of(truncation.truncated, catalog);
  translator.clear(truncated, {Cause::kDefinition, "a TRUNCATE was run"}, keys);
  tables.insert(truncated.begin(), truncated.end());
  truncates = truncates || !truncated.empty();
}

void Transaction::add_late_joiners(const Catalog& catalog, const Translator& translator) {
  translator.clear(tables_of(passed_over, catalog),
                   {Cause::kDefinition, "a table was replaced just before it was written"}, keys);
}

}  // namespace memlease::invalidator
