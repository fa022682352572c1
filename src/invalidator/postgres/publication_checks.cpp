#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "invalidator/postgres/catalog.hpp"
#include "invalidator/postgres/postgres_checks.hpp"

namespace memlease::invalidator {
namespace {

using Weight = Fault::Weight;

constexpr int kFirstToPublishGenerated = 18;

// A row for each relation of each family. Lists of columns are in lower case, between commas.
// to_jsonb() gives the columns that only later versions have.
constexpr std::string_view kDescribePublished = R"(,
  published AS MATERIALIZED (
    SELECT c.oid, to_jsonb(t) AS entry FROM pg_publication_tables t
    JOIN pg_namespace n ON n.nspname = t.schemaname
    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
    WHERE t.pubname = {} AND c.oid IN (SELECT oid FROM family))
  SELECT f.schema, f.name, f.path[1]::regclass, c.oid::regclass, c.relkind, c.relpersistence,
    c.relreplident = 'f', p.oid IS NOT NULL, p.oid <> c.oid, p.entry ->> 'rowfilter',
    a.columns, a.binaries, a.generated, a.identity, a.withheld
  FROM family f JOIN pg_class c ON c.oid = f.oid
  LEFT JOIN published p ON p.oid = c.oid OR (c.relispartition AND p.oid = ANY (f.path))
  LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisvalid AND i.indimmediate AND
    CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END,
  LATERAL (
    SELECT string_agg(name, ',') AS columns,
      string_agg(name, ',') FILTER (WHERE atttypid = 'bytea'::regtype) AS binaries,
      string_agg(name, ',') FILTER (WHERE attgenerated <> '') AS generated,
      string_agg(name, ',') FILTER (WHERE attnum = ANY (i.indkey[0:i.indnkeyatts - 1])) AS identity,
      string_agg(name, ',') FILTER (WHERE NOT p.entry -> 'attnames' ? attname) AS withheld
    FROM pg_attribute, lower(attname) name
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) a
  ORDER BY f.schema, f.name, f.path)";

struct Relation {
  explicit Relation(const Database::Row& row)
      : mapped{row[0], row[1]},
        root(row[2]),
        name(row[3]),
        kind(row[4].at(0)),
        is_logged(row[5] == "p"),
        has_full_identity(row[6] == "t"),
        is_published(row[7] == "t"),
        is_published_as_root(row[8] == "t"),
        has_row_filter(!row[9].empty()),
        columns(row[10]),
        binaries(row[11]),
        generated(row[12]),
        identity(row[13]),
        withheld(row[14]) {}

  TableName mapped;
  std::string root;  // This and the next are quoted for SQL.
  std::string name;
  char kind;
  bool is_logged;
  bool has_full_identity;
  bool is_published;
  bool is_published_as_root;
  bool has_row_filter;
  std::string columns;
  std::string binaries;
  std::string generated;
  std::string identity;
  std::string withheld;  // From the publication.
};

class Checker {
 public:
  Checker(PostgresDatabase& database, const std::string& publication, const Rules& rules)
      : database_(database), publication_(publication), rules_(rules) {}

  Faults run() && {
    const std::vector<Database::Row> found = database_.query(
        "SELECT pubinsert AND pubupdate AND pubdelete, pubviaroot,"
        " to_jsonb(p) ->> 'pubgencols' = 's' FROM pg_publication p WHERE pubname = " +
        database_.quote(publication_));
    exists_ = !found.empty();
    via_root_ = exists_ && found[0][1] == "t";
    has_generated_ = exists_ && found[0][2] == "t";
    Tables missing = rules_.tables();
    for (const Database::Row& row :
         database_.query(with_families(database_, rules_) +
                         fmt::format(kDescribePublished, database_.quote(publication_)))) {
      const Relation relation(row);
      missing.erase(relation.mapped);
      check(relation);
    }
    for (const TableName& table : missing) {
      add(Weight::kWarning, table.to_string() + " does not exist");
    }
    if (exists_ && found[0][0] != "t") {
      add(Weight::kBlind,
          "the publication leaves out some kinds of change; run: " +
              alter("SET (publish = 'insert, update, delete, truncate')"),
          rules_.tables());
    }
    add_unpublished();  // Last, since to publish a table with no identity makes its updates fail.
    return std::move(faults_);
  }

 private:
  std::string alter(const std::string& change) const {
    return fmt::format("ALTER PUBLICATION \"{}\" {};", publication_, change);
  }

  void add(Weight weight, const std::string& text, const Tables& tables = {}) {
    const Fault fault{weight, text, weight == Weight::kBlind ? tables : Tables()};
    if (std::ranges::find(faults_, fault) == faults_.end()) faults_.push_back(fault);
  }

  void check(const Relation& relation) {
    const auto blind = [&](const std::string& why) {
      add(Weight::kBlind, relation.name + " " + why, {relation.mapped});
    };
    if (relation.kind == 'v') return blind("is a view; map the tables that it reads");
    if (relation.kind == 'm') return blind("is a materialized view, which is never published");
    if (relation.kind == 'f') return blind("is a foreign table, which is never published");
    if (relation.name == relation.root) {
      check_columns(relation);
      if (relation.is_published) published_roots_.insert(relation.root);
    }
    if (relation.kind == 'p') {  // Its partitions hold its rows.
      if (relation.is_published) check_identity(relation);
      return;
    }
    if (!relation.is_logged) {
      blind("is unlogged; run: ALTER TABLE " + relation.name + " SET LOGGED;");
    }
    check_identity(relation);
    if (!relation.is_published) {
      // A table brings its partitions and its present heirs with it, but not later heirs.
      unpublished_.insert(published_roots_.contains(relation.root) ? relation.name : relation.root);
      unseen_.insert(relation.mapped);
    }
    const bool withholds = std::ranges::any_of(key_columns(relation), [&](const auto* place) {
      return lists(relation.withheld, place->column) && !lists(relation.generated, place->column);
    });
    if (relation.has_row_filter || withholds) {
      blind("is published only in part; run: " + alter("DROP TABLE " + relation.root) + " " +
            alter("ADD TABLE " + relation.root));
    }
  }

  std::vector<const KeyTemplate::Part*> key_columns(const Relation& relation) const {
    std::vector<const KeyTemplate::Part*> places;
    for (const KeyTemplate& key : rules_.at(relation.mapped).keys) {
      std::ranges::copy(key.columns(), std::back_inserter(places));
    }
    return places;
  }

  void check_columns(const Relation& relation) {
    for (const KeyTemplate::Part* place : key_columns(relation)) {
      const std::string& column = place->column;
      const auto reject = [&](const std::string& why) {
        add(Weight::kError, fmt::format("column {} of {} {}", column, relation.name, why));
      };
      const std::string_view filter = place->first_filter();
      if (!lists(relation.columns, column)) {
        reject("does not exist");
      } else if ((filter == "uuid" || filter == "inet") && !lists(relation.binaries, column)) {
        reject(fmt::format("is not a bytea, so it needs no {} filter", filter));
      } else if (lists(relation.generated, column) &&
                 (!has_generated_ || lists(relation.withheld, column))) {
        if (!exists_ && can_publish_generated()) continue;  // The SQL that makes it sees to that.
        reject(!has_generated_ && can_publish_generated()
                   ? "is generated; run: " + publish_generated()
                   : "is generated, and only PostgreSQL 18 publishes such columns, if stored");
      }
    }
  }

  // The log has only the identity's columns of an old row.
  void check_identity(const Relation& relation) {
    if (relation.has_full_identity) return;
    const bool covers = std::ranges::all_of(key_columns(relation), [&](const auto* place) {
      return lists(relation.identity, place->column) || !lists(relation.columns, place->column);
    });
    if (covers && (!relation.identity.empty() || relation.is_published)) return;
    // With FULL, 18 fails the updates of a table whose generated columns are not published.
    const bool needs_generated =
        !relation.generated.empty() && can_publish_generated() && exists_ && !has_generated_;
    // Under its root's name, a partial row of a partition cannot be told from a whole one.
    add(relation.is_published_as_root ? Weight::kBlind : Weight::kError,
        fmt::format(
            "the replica identity of {0} {1}; run: {2}ALTER TABLE {0} REPLICA IDENTITY FULL;",
            relation.name, covers ? "is missing" : "lacks a key's column",
            needs_generated ? publish_generated() + " " : ""),
        {relation.mapped});
  }

  bool can_publish_generated() const {
    return database_.major_version() >= kFirstToPublishGenerated;
  }
  std::string publish_generated() const {
    return alter("SET (publish_generated_columns = stored)");
  }

  void add_unpublished() {
    std::string list;
    for (const std::string& table : unpublished_) list += (list.empty() ? "" : ", ") + table;
    if (!exists_) {
      add(Weight::kBlind,
          fmt::format("there is no publication {0}; run: CREATE PUBLICATION \"{0}\"{1}{2};",
                      publication_, list.empty() ? "" : " FOR TABLE " + list,
                      can_publish_generated() ? " WITH (publish_generated_columns = stored)" : ""),
          rules_.tables());
    } else if (!list.empty()) {
      add(Weight::kBlind,
          fmt::format("the publication lacks {}; run: {}{}", list, alter("ADD TABLE " + list),
                      via_root_ ? " " + alter("SET (publish_via_partition_root = false)") : ""),
          unseen_);
    }
  }

  PostgresDatabase& database_;
  const std::string& publication_;
  const Rules& rules_;
  bool exists_ = false;
  bool via_root_ = false;
  bool has_generated_ = false;
  std::set<std::string> published_roots_;
  std::set<std::string> unpublished_;
  Tables unseen_;
  Faults faults_;
};

}  // namespace

Faults check_publication(PostgresDatabase& database, const std::string& publication,
                         const Rules& rules) {
  return Checker(database, publication, rules).run();
}

}  // namespace memlease::invalidator
