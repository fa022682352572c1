#pragma once

#include <string>
#include <string_view>

#include "invalidator/invalidations.hpp"
#include "invalidator/rule.hpp"
#include "invalidator/status.hpp"

namespace memlease::invalidator {

// Why a change gives no keys.
struct Reason {
  Cause cause;
  std::string_view text;
};

// Turns changes into invalidations by the rules, and adds them to `out`. Where a change gives no
// keys it says so, in the log and the metrics, and deletes by prefix. Thread-safe.
class Translator {
 public:
  Translator(const Rules& rules, Status& status) : rules_(rules), status_(status) {}

  const Rules& rules() const { return rules_; }

  // Counts a changed row of a mapped table.
  void count_row() const { status_.rows.fetch_add(1, std::memory_order_relaxed); }

  // Adds the keys of one image of a row. A key that needs an unknown column is cleared from that
  // column on, for the given reason. Throws Unreadable.
  void add_row(const Rule& rule, const RowReader& row, const Reason& if_unknown,
               Invalidations& out) const;

  // Adds every key of those of `tables` that are mapped.
  void clear(const Tables& tables, const Reason& reason, Invalidations& out) const;

 private:
  void add_key(const Rule& rule, std::string key, Invalidations& out) const;
  bool add_prefix(const Rule& rule, std::string_view prefix, Invalidations& out) const;
  void count_illegal(const Rule& rule, std::string_view key) const;

  const Rules& rules_;
  Status& status_;
};

// What clears those of `tables` that are mapped.
Invalidations all_keys_of(const Rules& rules, const Tables& tables);

}  // namespace memlease::invalidator
