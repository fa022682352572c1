#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "demo/mariadb.hpp"
#include "support/process.hpp"
#include "support/temp_folder.hpp"

namespace memlease::demo {

// `memlease invalidate`, with its files in a temporary folder.
class InvalidatorProcess {
 public:
  // `pools` is a pool file. `settings` goes on with its [invalidator] table, after the login and
  // the state file. Starts nothing yet.
  InvalidatorProcess(MariaDb& database, const std::string& pools, const std::string& settings);

  void launch();

  // launch(), then catch_up().
  void start();

  // Waits until the cache servers have acknowledged all of the database's log. Throws if they do
  // not, with the invalidator's log.
  void catch_up();
  bool has_caught_up();

  testing::Process& process() { return *process_; }
  const testing::TempFolder& folder() const { return folder_; }
  std::string log() const { return folder_.read("log"); }
  std::uint16_t metrics_port() const { return metrics_port_; }

 private:
  MariaDb& database_;
  testing::TempFolder folder_;
  std::uint16_t metrics_port_;
  std::optional<testing::Process> process_;
};

}  // namespace memlease::demo
