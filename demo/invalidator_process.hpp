#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "demo/database_server.hpp"
#include "support/process.hpp"
#include "support/temp_folder.hpp"

namespace memlease::demo {

// `memlease invalidate`, with its files in a temporary folder.
class InvalidatorProcess {
 public:
  // `pools` is a pool file. `settings` goes on with its [invalidator] table, after the login and
  // the state file. Starts nothing yet.
  InvalidatorProcess(const DatabaseServer& database, std::string pools, std::string settings);

  // Has later launches follow another server, with the same state file.
  void point_to(const DatabaseServer& database);

  // Kills the one that runs, and starts another with these flags, or with them and --metrics.
  void launch_bare(const std::vector<std::string>& flags);
  void launch(std::vector<std::string> flags = {});

  // launch(), then catch_up().
  void start();

  // Waits until the cache servers have acknowledged all that is visible now, and the state file
  // says so. Throws if they do not, with the invalidator's log.
  void catch_up();

  // The body of "/metrics" or "/healthz"; empty if there is no answer.
  std::string page(const std::string& path) const;

  // The name lacks the common prefix. Not a number if there is no such sample.
  double metric(const std::string& name_and_labels) const;

  testing::Process& process() { return *process_; }
  const testing::TempFolder& folder() const { return folder_; }
  std::string log() const { return folder_.read("log"); }

 private:
  std::string pools_;
  std::string settings_;
  testing::TempFolder folder_;
  std::string metrics_address_;
  std::optional<testing::Process> process_;
};

}  // namespace memlease::demo
