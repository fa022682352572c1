#pragma once

#include <filesystem>
#include <string>

namespace memlease::invalidator {

// Follows a MariaDB binary log and deletes the keys of changed rows, until SIGTERM or SIGINT.
// `config` is a pool file with an [invalidator] table. An empty `metrics_address` serves none.
//
// Logs to standard error. Returns the exit code: 0 after a signal, 1 if it cannot start or go on.
// Call it before starting any thread, since it blocks those signals.
int run(const std::filesystem::path& config, const std::string& metrics_address);

}  // namespace memlease::invalidator
