#include "invalidator/binlog/alteration.hpp"

namespace memlease::invalidator {
namespace {

// Takes `count` tokens of any kind, which must be the last.
bool ends_after(TokenReader& clause, int count) {
  for (; count > 0; --count) {
    if (clause.done()) return false;
    clause.take_text();
  }
  return clause.done();
}

// A new primary key is not among these, since it turns NULL into a value.
bool is_harmless_addition(TokenReader& clause) {
  if (clause.take({"partition"})) {
    clause.skip_if_exists();
    if (clause.take({"partitions"})) return ends_after(clause, 1);
    return clause.take_parentheses() && clause.done();
  }
  if (clause.take({"constraint"})) {
    clause.skip_if_exists();
    if (!clause.at({"unique", "foreign", "check", "primary"})) clause.take_text();
  }
  // Only partitioning may follow a clause with no comma between.
  return clause.take({"index", "key", "unique", "fulltext", "spatial", "foreign", "check"}) &&
         !clause.skip_past({"partition", "partitioning"});
}

bool is_harmless_change(TokenReader& clause) {
  if (clause.take({"index", "key"})) return !clause.skip_past({"partition", "partitioning"});
  clause.take({"column"});
  clause.skip_if_exists();
  clause.take_text();
  if (clause.take({"drop"})) return clause.take({"default"}) && clause.done();
  if (!clause.take({"set"}) || !clause.take({"default"})) return false;
  clause.take({"-"});
  return clause.take_parentheses() ? clause.done() : ends_after(clause, 1);
}

}  // namespace

bool is_harmless_alteration(TokenReader clause) {
  if (clause.take({"add"})) return is_harmless_addition(clause);
  if (clause.take({"alter"})) return is_harmless_change(clause);
  if (clause.take({"drop"})) {
    if (!clause.take({"index", "key", "check"})) return false;
    clause.skip_if_exists();
    return ends_after(clause, 1);
  }
  if (clause.take({"rename"})) return clause.take({"index", "key"}) && ends_after(clause, 3);
  if (clause.take({"enable", "disable"})) return clause.take({"keys"}) && clause.done();
  if (clause.take({"analyze", "optimize", "rebuild"})) return ends_after(clause, 2);
  if (clause.take({"force"})) return clause.done();
  while (clause.take({"algorithm", "lock", "comment", "auto_increment"})) {
    clause.take({"="});
    clause.take_text();
  }
  return clause.done();
}

}  // namespace memlease::invalidator
