#include "invalidator/postgres/catalog.hpp"

#include <fmt/core.h>

#include "invalidator/filters.hpp"

namespace memlease::invalidator {
namespace {

constexpr std::size_t kFingerprintDigits = 16;

// A rewrite or a TRUNCATE changes the file. A rename changes the row type's row, so that shows even
// after a rename back, while a grant or a new index does not. A spell outside the publication
// leaves new rows behind in the same way.
constexpr std::string_view kDescribeRelations = R"(
  SELECT f.schema, f.name, c.oid, concat_ws(' ', c.oid, c.relfilenode,
    (SELECT xmin FROM pg_type WHERE oid = c.reltype),
    ARRAY(SELECT concat(xmin, inhdetachpending) FROM pg_inherits WHERE inhrelid = c.oid ORDER BY 1),
    ARRAY(SELECT concat_ws(' ', attname, atttypid, atttypmod,
                   ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = atttypid ORDER BY oid))
          FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
    p.xmin,
    ARRAY(SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid
          AND prrelid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid)))
          ORDER BY 1){})
  FROM family f JOIN pg_class c ON c.oid = f.oid LEFT JOIN pg_publication p ON p.pubname = {}
  ORDER BY c.oid, f.path)";

constexpr std::string_view kSchemaMembership = R"(,
    (SELECT oid FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = c.relnamespace))";

}  // namespace

CatalogLoader::CatalogLoader(PostgresDatabase& database, const Rules& rules,
                             const std::string& publication)
    : database_(database), rules_(rules) {
  database.query("PREPARE catalog AS " + with_families(database, rules) +
                 fmt::format(kDescribeRelations,
                             database.major_version() >= 15 ? kSchemaMembership : "",
                             database.quote(publication)));
}

Catalog CatalogLoader::load() {
  Catalog catalog;
  for (const Database::Row& row : database_.query("EXECUTE catalog")) {
    const Rule& rule = rules_.at({row[0], row[1]});
    catalog.rules_by_relation[static_cast<Oid>(std::stoul(row[2]))].push_back(&rule);
    catalog.fingerprints[rule.table] += row[3] + "\n";
  }
  for (const TableName& table : rules_.tables()) {
    std::string& description = catalog.fingerprints[table];
    description = find_filter("sha256").apply(description).substr(0, kFingerprintDigits);
  }
  return catalog;
}

// Names have the collation "C", in which lower() changes ASCII alone.
std::string with_families(Database& database, const Rules& rules) {
  std::string names;
  for (const auto& [schema, table] : rules.tables()) {
    names += fmt::format("{}({}, {})", names.empty() ? "" : ", ", database.quote(schema),
                         database.quote(table));
  }
  return fmt::format(R"(
    WITH RECURSIVE family (schema, name, oid, path) AS (
      SELECT lower(n.nspname), lower(c.relname), c.oid, ARRAY[c.oid]
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
        AND (lower(n.nspname), lower(c.relname)) IN (VALUES {})
      UNION ALL
      SELECT f.schema, f.name, i.inhrelid, f.path || i.inhrelid
      FROM family f JOIN pg_inherits i ON i.inhparent = f.oid
      JOIN pg_class c ON c.oid = i.inhrelid AND c.relpersistence <> 't'))",
                     names);
}

}  // namespace memlease::invalidator
