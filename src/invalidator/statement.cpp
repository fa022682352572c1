#include "invalidator/statement.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "invalidator/sql_tokens.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using Kind = Statement::Kind;
using Words = std::initializer_list<std::string_view>;

// Reads as much of a statement as tells which tables it changes. The server has already accepted
// the SQL, so nothing is validated.
class Classifier {
 public:
  Classifier(std::string_view sql, std::string_view default_database)
      : tokens_(tokenize(sql)), default_database_(ascii_lower(default_database)) {}

  Statement run() && {
    if (at({"set"}) && at({"statement"}, 1)) skip_past({"for"});
    if (!at({"table", "tables"}, 1)) take({"analyze"});  // ANALYZE UPDATE runs the update.
    if (!done()) result_.verb = tokens_[next_].text;

    if (take({"commit", "rollback"})) {
      if (done()) result_.kind = Kind::kEnd;  // Otherwise it goes back to a savepoint.
    } else if (take({"truncate"})) {
      take({"table"});
      changes_next_table();
    } else if (take({"create", "alter", "drop", "rename", "repair"})) {
      read_definition();
    } else if (!done() && !at({"begin", "savepoint", "release", "grant", "revoke", "set", "flush",
                               "analyze", "optimize", "install", "uninstall"})) {
      read_write();
    }
    return std::move(result_);
  }

 private:
  bool done() const { return next_ >= tokens_.size(); }

  bool at(Words words, std::size_t ahead = 0) const {
    if (next_ + ahead >= tokens_.size()) return false;
    const Token& token = tokens_[next_ + ahead];
    return token.kind != Token::Kind::kQuotedName &&
           std::ranges::find(words, token.text) != words.end();
  }

  bool take(Words words) {
    const bool found = at(words);
    if (found) ++next_;
    return found;
  }

  // Moves past the next of `words` outside parentheses. Returns false, at the end, with none.
  bool skip_past(Words words) {
    for (; !done(); ++next_) {
      if (tokens_[next_].depth == 0 && take(words)) return true;
    }
    return false;
  }

  void skip_if_exists() {
    if (!take({"if"})) return;
    take({"not"});
    take({"exists"});
  }

  std::string take_text() { return done() ? "" : tokens_[next_++].text; }

  TableName take_table() {
    take({"."});  // ".name" is in the default database.
    std::string first = take_text();
    if (!take({"."})) return {default_database_, std::move(first)};
    return {std::move(first), take_text()};
  }

  void changes(TableName name) {
    result_.kind = Kind::kDefinition;
    result_.tables.insert(std::move(name));
  }

  void changes_next_table() { changes(take_table()); }

  void read_definition() {
    const std::string& verb = result_.verb;
    const bool replaces = take({"or"}) && take({"replace"});
    bool drops_duplicates = false;
    for (; at({"online", "ignore", "local", "no_write_to_binlog"}); ++next_) {
      drops_duplicates = drops_duplicates || at({"ignore"});
    }
    if (take({"database", "schema"})) {
      skip_if_exists();
      if (verb == "drop" || replaces) changes({take_text(), ""});
      return;
    }
    if (!take({"table", "tables"})) return;  // An index, view, user, temporary table, and so on.
    skip_if_exists();
    TableName subject = take_table();
    if (verb == "create") {
      if (replaces || has_query()) changes(std::move(subject));
    } else if (verb == "alter") {
      if (read_alterations() || drops_duplicates) changes(std::move(subject));
    } else {
      changes(std::move(subject));
      while (skip_past({",", "to"})) changes_next_table();
    }
  }

  bool has_query() {
    for (; !done(); ++next_) {
      if (at({"select"}) || (at({"values"}) && at({"("}, 1))) return true;
    }
    return false;
  }

  // Notes the other tables that an ALTER TABLE changes. Returns whether it may change its own.
  bool read_alterations() {
    bool changes_rows = false;
    if (take({"wait"})) ++next_;
    take({"nowait"});
    const std::size_t start = next_;
    do {
      changes_rows = changes_rows || !at_harmless_alteration();
      if (take({"rename"}) && !at({"column", "index", "key"})) {
        take({"to", "as", "="});
        changes_next_table();
      }
    } while (skip_past({","}));
    next_ = start;
    while (skip_past({"table"})) changes_next_table();  // EXCHANGE PARTITION and CONVERT.
    return changes_rows;
  }

  bool at_harmless_alteration() const {
    if (at({"add"}) && at({"unique", "fulltext", "spatial", "check", "partition"}, 1)) return true;
    if (at({"add", "drop", "rename"})) return at({"index", "key", "constraint", "foreign"}, 1);
    return done() || at({"algorithm", "lock", "force", "alter", "comment", "auto_increment",
                         "enable", "disable", "analyze", "optimize", "rebuild", "reorganize"});
  }

  void read_write() {
    result_.kind = Kind::kWrite;
    while (!done()) {
      if (tokens_[next_].kind == Token::Kind::kOther) {
        ++next_;
      } else if (TableName name = take_table(); !name.table.empty()) {
        result_.tables.insert(std::move(name));
      }
    }
  }

  std::vector<Token> tokens_;
  std::string default_database_;
  std::size_t next_ = 0;
  Statement result_;
};

}  // namespace

Statement classify(std::string_view sql, std::string_view default_database) {
  // The server writes these itself, always in this form.
  for (const auto& [start, kind] : {std::pair<std::string_view, Kind>{"XA END ", Kind::kXaEnd},
                                    {"XA COMMIT ", Kind::kXaCommit},
                                    {"XA ROLLBACK ", Kind::kXaRollback}}) {
    if (sql.starts_with(start)) return {kind, "xa", std::string(sql.substr(start.size()))};
  }
  return Classifier(sql, default_database).run();
}

}  // namespace memlease::invalidator
