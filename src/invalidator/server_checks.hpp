#pragma once

#include <string>
#include <vector>

#include "invalidator/database.hpp"
#include "invalidator/settings.hpp"

namespace memlease::invalidator {

struct Findings {
  std::vector<std::string> errors;    // The rules cannot work until these are mended.
  std::vector<std::string> cascades;  // Foreign keys whose changes never reach the log.
  std::vector<std::string> warnings;  // What could not be checked.
};

// Checks the server's settings and the mapped tables. Throws DatabaseError.
Findings check_server(Database& database, const std::vector<Rule>& rules);

}  // namespace memlease::invalidator
