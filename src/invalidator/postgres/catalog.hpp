#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "invalidator/postgres/pgoutput.hpp"
#include "invalidator/postgres/postgres_database.hpp"
#include "invalidator/rule.hpp"

namespace memlease::invalidator {

// For each mapped table, a digest of all that could change its rows without a word in the log.
using Fingerprints = std::map<TableName, std::string>;

// Which relations hold the rows of the mapped tables. PostgreSQL does not log DDL for its
// subscribers, so this is loaded again and again, and compared.
struct Catalog {
  std::map<Oid, std::vector<const Rule*>> rules_by_relation;
  Fingerprints fingerprints;

  std::span<const Rule* const> rules_of(Oid relation) const {
    const auto found = rules_by_relation.find(relation);
    return found == rules_by_relation.end() ? std::span<const Rule* const>() : found->second;
  }
};

// Every call may throw DatabaseError.
class CatalogLoader {
 public:
  CatalogLoader(PostgresDatabase& database, const Rules& rules, const std::string& publication);

  Catalog load();

 private:
  PostgresDatabase& database_;
  const Rules& rules_;
};

// The start of a query. It defines `family (schema, name, oid, path)`, with a row for each mapped
// table and for each of its partitions and heirs. `path` has the oids from the former to the
// latter.
std::string with_families(Database& database, const Rules& rules);

}  // namespace memlease::invalidator
