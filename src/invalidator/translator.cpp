#include "invalidator/translator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "invalidator/log.hpp"
#include "memlease/key.hpp"

namespace memlease::invalidator {

void Translator::add_row(const Rule& rule, const RowReader& row, const Reason& if_unknown,
                         Invalidations& out) const {
  bool cleared = false;
  for (const KeyTemplate& key_template : rule.keys) {
    Text key = key_template.render(row);
    if (key.state == Text::State::kNull) continue;
    if (key.state == Text::State::kCutShort) {
      cleared = add_prefix(rule, key.bytes, out) || cleared;
    } else if (key_template.is_open_ended()) {
      add_prefix(rule, key.bytes, out);
    } else {
      add_key(rule, std::move(key.bytes), out);
    }
  }
  if (!cleared) return;
  status_.count(if_unknown.cause);
  log_recurring(
      name_of(if_unknown.cause) + rule.table.to_string(),
      fmt::format("{}; clearing keys of {} by prefix", if_unknown.text, rule.table.to_string()));
}

void Translator::clear(const Tables& tables, const Reason& reason, Invalidations& out) const {
  std::string names;
  for (const TableName& table : tables) {
    if (rules_.find(table) != nullptr) names += (names.empty() ? "" : ", ") + table.to_string();
  }
  if (names.empty()) return;
  out.absorb(all_keys_of(rules_, tables));
  status_.count(reason.cause);
  log_recurring(name_of(reason.cause) + names,
                fmt::format("{}; clearing all keys of {}", reason.text, names));
}

void Translator::add_key(const Rule& rule, std::string key, Invalidations& out) const {
  // An update seldom changes a row's keys, so those of its old image have just been added.
  const std::span recent = std::span(out.keys).last(std::min(out.keys.size(), rule.keys.size()));
  if (std::ranges::find(recent, key) != recent.end()) return;
  if (key.empty() || key.size() > kMaxKeyBytes) return count_illegal(rule, key);
  out.keys.push_back(std::move(key));
}

// Returns whether it is new to `out`.
bool Translator::add_prefix(const Rule& rule, std::string_view prefix, Invalidations& out) const {
  if (prefix.size() <= kMaxKeyBytes) return out.prefixes.emplace(legal_start(prefix)).second;
  count_illegal(rule, prefix);
  return false;
}

// No server can hold such a key.
void Translator::count_illegal(const Rule& rule, std::string_view key) const {
  ++status_.illegal_keys;
  const std::string table = rule.table.to_string();
  log_recurring("illegal key " + table,
                fmt::format("a row of {} makes an illegal key of {} bytes, which is not deleted; "
                            "a digest makes any value legal",
                            table, key.size()));
}

Invalidations all_keys_of(const Rules& rules, const Tables& tables) {
  Invalidations all;
  for (const TableName& table : tables) {
    const Rule* rule = rules.find(table);
    if (rule == nullptr) continue;
    for (const KeyTemplate& key_template : rule->keys) {
      Text key = key_template.render([](const std::string&) { return Text::unknown(); });
      if (key.state == Text::State::kWhole && !key_template.is_open_ended()) {
        all.keys.push_back(std::move(key.bytes));
      } else {
        all.prefixes.insert(std::move(key.bytes));
      }
    }
  }
  return all;
}

}  // namespace memlease::invalidator
