#pragma once

#include "invalidator/postgres/postgres_database.hpp"
#include "invalidator/source.hpp"

namespace memlease::invalidator {

// Each fault's text ends with the SQL that mends it, where there is any. Both throw DatabaseError.

// Checks the server's settings, the role and the slot.
Faults check_postgres_server(PostgresDatabase& database, const PostgresSettings& settings,
                             const Tables& mapped);

// Checks that the publication carries all that the rules need of the mapped tables.
Faults check_publication(PostgresDatabase& database, const std::string& publication,
                         const Rules& rules);

}  // namespace memlease::invalidator
