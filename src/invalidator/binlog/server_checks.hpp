#pragma once

#include "invalidator/binlog/mysql_database.hpp"
#include "invalidator/source.hpp"

namespace memlease::invalidator {

// Checks the settings, the log's filters and the role of a MariaDB or MySQL server, of which
// `mapped` are the mapped tables. Throws DatabaseError.
Faults check_server(Database& database, Flavor flavor, const Tables& mapped);

}  // namespace memlease::invalidator
