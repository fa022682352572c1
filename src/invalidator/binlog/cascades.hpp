#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "invalidator/rule.hpp"

namespace memlease::invalidator {

struct ForeignKey {
  enum class Action { kNone, kCascade, kSetNull };

  TableName child;
  TableName parent;
  std::map<std::string, std::string> columns;  // From the child's to the parent's, in lower case.
  Action on_delete = Action::kNone;
  Action on_update = Action::kNone;
  // If the parent is system-versioned, its deletes are logged as updates of this column.
  std::string parent_row_end;

  bool operator==(const ForeignKey&) const = default;
};

// What a change to one row does to the rows of a mapped table, through one or more foreign keys.
struct Cascade {
  const Rule* rule;
  bool on_delete;                       // Otherwise it follows an update of any of `referenced`.
  std::vector<std::string> referenced;  // If one of these was NULL, no row refers to this one.
  // The columns in which those rows had the changed row's values: from theirs to its own.
  std::map<std::string, std::string> known;
  bool takes_new_values;  // Those columns then take the changed row's new values.
};

// InnoDB does not log the rows that a foreign key changes. This works out what is known of them.
class Cascades {
 public:
  Cascades() = default;
  Cascades(const std::vector<ForeignKey>& keys, const Rules& rules);

  // What a change to a row of `table` sets off.
  std::span<const Cascade> from(const TableName& table) const;

  // `tables`, and all mapped tables that their changes can reach.
  Tables with_descendants(Tables tables) const;

 private:
  std::map<TableName, std::vector<Cascade>> by_parent_;
};

}  // namespace memlease::invalidator
