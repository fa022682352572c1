#pragma once

#include <filesystem>
#include <string>

namespace memlease::invalidator {

struct Options {
  std::filesystem::path config;  // A pool file with an [invalidator] table.
  std::string metrics_address;   // Empty: serve none.
  bool check = false;            // Only verify the database, the rules and the servers.
  bool dry_run = false;          // Print keys in place of deleting them, and keep no state.
  bool from_now = false;         // With no state file, take it that no change was missed.
};

// Follows a database's log and deletes the keys of changed rows, until SIGTERM or SIGINT.
//
// Logs to standard error. Returns the exit code: 0 after a signal or a check that passed, and 1 if
// it cannot start or go on. Call it before starting any thread, since it blocks those signals.
int run(const Options& options);

}  // namespace memlease::invalidator
