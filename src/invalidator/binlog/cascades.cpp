#include "invalidator/binlog/cascades.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace memlease::invalidator {
namespace {

using Action = ForeignKey::Action;

// The rows that one foreign key has changed.
struct Step {
  const ForeignKey* key;
  bool deleted;
  std::map<std::string, std::string> known;  // As in Cascade.
  bool takes_new_values;

  auto operator<=>(const Step&) const = default;
};

std::optional<Step> first_step(const ForeignKey& key, bool on_delete) {
  const Action action = on_delete ? key.on_delete : key.on_update;
  if (action == Action::kNone) return std::nullopt;
  const bool cascades = action == Action::kCascade;
  return Step{&key, on_delete && cascades, key.columns, !on_delete && cascades};
}

std::optional<Step> next_step(const Step& step, const ForeignKey& key) {
  if (key.parent != step.key->child) return std::nullopt;
  const bool touched = step.deleted || std::ranges::any_of(key.columns, [&](const auto& pair) {
                         return step.key->columns.contains(pair.second);
                       });
  std::optional<Step> next = touched ? first_step(key, step.deleted) : std::nullopt;
  if (!next) return std::nullopt;
  next->takes_new_values = next->takes_new_values && step.takes_new_values;
  next->known.clear();
  for (const auto& [column, referenced] : key.columns) {
    const auto found = step.known.find(referenced);
    if (found != step.known.end()) next->known[column] = found->second;
  }
  return next;
}

// Keys may form cycles, but there are only so many different steps.
std::set<Step> all_steps(const Step& first, const std::vector<ForeignKey>& keys) {
  std::set<Step> steps{first};
  for (std::vector<Step> open{first}; !open.empty();) {
    const Step step = std::move(open.back());
    open.pop_back();
    for (const ForeignKey& key : keys) {
      const std::optional<Step> next = next_step(step, key);
      if (next && steps.insert(*next).second) open.push_back(*next);
    }
  }
  return steps;
}

}  // namespace

Cascades::Cascades(const std::vector<ForeignKey>& keys, const Rules& rules) {
  for (const ForeignKey& key : keys) {
    std::vector<std::string> referenced;
    referenced.reserve(key.columns.size());
    for (const auto& pair : key.columns) referenced.push_back(pair.second);
    for (const bool on_delete : {true, false}) {
      const std::optional<Step> first = first_step(key, on_delete);
      if (!first) continue;
      for (const Step& step : all_steps(*first, keys)) {
        const Rule* rule = rules.find(step.key->child);
        if (rule == nullptr) continue;
        by_parent_[key.parent].push_back(
            {rule, on_delete, referenced, step.known, step.takes_new_values});
        if (!on_delete || key.parent_row_end.empty()) continue;
        by_parent_[key.parent].push_back({rule, false, {key.parent_row_end}, step.known, false});
      }
    }
  }
}

std::span<const Cascade> Cascades::from(const TableName& table) const {
  const auto found = by_parent_.find(table);
  return found == by_parent_.end() ? std::span<const Cascade>() : found->second;
}

Tables Cascades::with_descendants(Tables tables) const {
  for (const TableName& table : Tables(tables)) {
    for (const Cascade& cascade : from(table)) tables.insert(cascade.rule->table);
  }
  return tables;
}

}  // namespace memlease::invalidator
