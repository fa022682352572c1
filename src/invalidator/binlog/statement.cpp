#include "invalidator/binlog/statement.hpp"

#include <utility>
#include <vector>

#include "invalidator/binlog/alteration.hpp"
#include "invalidator/binlog/sql_tokens.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using StatementKind = Statement::Kind;

// Reads as much of a statement as tells which tables it changes. The server has already accepted
// the SQL, so nothing is validated.
class Classifier {
 public:
  Classifier(std::string_view sql, std::string_view default_database, bool backslash_escapes)
      : tokens_(tokenize(sql, backslash_escapes)),
        default_database_(ascii_lower(default_database)) {}

  Statement run() && {
    if (sql_.at({"set"}) && sql_.at({"statement"}, 1)) sql_.skip_past({"for"});
    // ANALYZE UPDATE runs the update.
    if (!sql_.at({"table", "tables", "local", "no_write_to_binlog"}, 1)) sql_.take({"analyze"});
    if (!sql_.done()) result_.verb = sql_.next().text;

    if (sql_.take({"begin"})) {
      result_.kind = StatementKind::kBegin;
    } else if (sql_.take({"commit", "rollback"})) {
      if (sql_.done())
        result_.kind = StatementKind::kEnd;  // Otherwise it goes back to a savepoint.
    } else if (sql_.take({"truncate"})) {
      sql_.take({"table"});
      changes(take_table(sql_));
    } else if (sql_.take({"create", "alter", "drop", "rename", "repair"})) {
      read_definition();
    } else if (!sql_.done() && !is_rds_housekeeping(sql_) &&
               !sql_.at({"savepoint", "release", "grant", "revoke", "set", "flush", "analyze",
                         "optimize", "install", "uninstall"})) {
      read_write();
    }
    return std::move(result_);
  }

 private:
  TableName take_table(TokenReader& reader) const {
    reader.take({"."});  // ".name" is in the default database.
    std::string first = reader.take_text();
    if (!reader.take({"."})) return {default_database_, std::move(first)};
    return {std::move(first), reader.take_text()};
  }

  void changes(const TableName& name) {
    result_.kind = StatementKind::kDefinition;
    result_.changed.insert(name);
    result_.defined.insert(name);
  }

  // Amazon RDS logs the writes to its own tables as statements, whatever binlog_format says.
  bool is_rds_housekeeping(TokenReader write) const {
    if (!write.take({"insert", "replace", "update", "delete"})) return false;
    write.take({"into", "from"});
    const TableName target = take_table(write);
    return target.schema == "mysql" && target.table.starts_with("rds_") &&
           (write.done() || write.at({"(", "values", "set", "where"}));
  }

  void read_definition() {
    const std::string& verb = result_.verb;
    const bool replaces = sql_.take({"or"}) && sql_.take({"replace"});
    result_.may_unlink = replaces || verb == "drop" || verb == "rename";
    bool drops_duplicates = false;
    for (; sql_.at({"online", "ignore", "local", "no_write_to_binlog"}); sql_.take_text()) {
      drops_duplicates = drops_duplicates || sql_.at({"ignore"});
    }
    if (sql_.take({"database", "schema"})) {
      sql_.skip_if_exists();
      if (result_.may_unlink) changes({sql_.take_text(), ""});
      return;
    }
    if (!sql_.take({"table", "tables"})) return;  // An index, view, user, temporary table, ...
    sql_.skip_if_exists();
    const TableName subject = take_table(sql_);
    result_.defined.insert(subject);
    if (verb == "create") {
      if (replaces || has_query()) changes(subject);
    } else if (verb == "alter") {
      if (read_alterations() || drops_duplicates) changes(subject);
    } else {
      changes(subject);
      while (sql_.skip_past({",", "to"})) changes(take_table(sql_));
    }
  }

  bool has_query() {
    for (; !sql_.done(); sql_.take_text()) {
      if (sql_.at({"select", "table"}) || (sql_.at({"values"}) && sql_.at({"(", "row"}, 1))) {
        return true;
      }
    }
    return false;
  }

  // Notes the other tables that an ALTER TABLE changes. Returns whether it may change its own.
  bool read_alterations() {
    bool changes_rows = false;
    if (sql_.take({"wait"})) sql_.take_text();
    sql_.take({"nowait"});
    do {
      TokenReader clause = sql_.take_until({","});
      if (is_harmless_alteration(clause)) continue;
      changes_rows = true;
      if (clause.at({"rename", "change"}) ||
          (clause.at({"drop"}) && clause.at({"foreign", "constraint"}, 1))) {
        result_.may_unlink = true;
      }
      if (clause.take({"rename"}) && !clause.at({"column", "index", "key"})) {
        clause.take({"to", "as", "="});
        changes(take_table(clause));
      }
      while (clause.skip_past({"table"})) changes(take_table(clause));  // EXCHANGE and CONVERT.
    } while (sql_.take({","}));
    return changes_rows;
  }

  void read_write() {
    result_.kind = StatementKind::kWrite;
    while (!sql_.done()) {
      if (sql_.next().kind == Token::Kind::kString || sql_.next().kind == Token::Kind::kSign) {
        sql_.take_text();
      } else if (TableName name = take_table(sql_); !name.table.empty()) {
        result_.changed.insert(std::move(name));
      }
    }
  }

  const std::vector<Token> tokens_;
  TokenReader sql_{tokens_};
  std::string default_database_;
  Statement result_;
};

}  // namespace

Statement classify(std::string_view sql, std::string_view default_database) {
  // The server writes these itself, always in this form.
  for (const auto& [start, kind] :
       {std::pair<std::string_view, StatementKind>{"XA START ", StatementKind::kXaStart},
        {"XA END ", StatementKind::kXaEnd},
        {"XA COMMIT ", StatementKind::kXaCommit},
        {"XA ROLLBACK ", StatementKind::kXaRollback}}) {
    if (sql.starts_with(start)) return {kind, "xa", std::string(sql.substr(start.size()))};
  }
  Statement statement = Classifier(sql, default_database, true).run();
  if (sql.find('\\') == std::string_view::npos) return statement;

  // Where its strings end depends on the session, so it is taken to mean both things.
  Statement other = Classifier(sql, default_database, false).run();
  if (statement.kind == StatementKind::kHarmless || other.kind == StatementKind::kWrite)
    statement.kind = other.kind;
  statement.changed.merge(other.changed);
  statement.defined.merge(other.defined);
  statement.may_unlink = statement.may_unlink || other.may_unlink;
  return statement;
}

}  // namespace memlease::invalidator
