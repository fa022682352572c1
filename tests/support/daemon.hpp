#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/temp_folder.hpp"

namespace memlease::testing {

// A cache server on a port of its own on 127.0.0.1, with one thread unless `flags` ask for more.
class Daemon {
 public:
  // Starts it and waits until it listens. Throws, with the server's log, if it does not.
  // `program` may also be "memcached".
  explicit Daemon(const std::vector<std::string>& flags = {},
                  const std::filesystem::path& program = built_program("memleased"));

  std::uint16_t port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string log() const { return folder_.read("log"); }
  Process& process() { return *process_; }

  void kill() { process_->kill(); }

  // Kills it if it runs, and starts it again, empty, on the same port.
  void restart();

 private:
  TempFolder folder_;
  std::uint16_t port_;
  std::vector<std::string> command_;
  std::optional<Process> process_;
};

}  // namespace memlease::testing
