#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/cache_options.hpp"
#include "net/server_options.hpp"

namespace memlease {

// All that the command line says.
struct Options {
  CacheOptions cache;
  ServerOptions server;
  bool tls_enabled = false;
  TlsOptions tls;
  std::uint16_t tls_write_buffer_kb = 16;
  std::string auth_file;
  bool sasl = false;
  bool detail_stats = false;
  std::string metrics;
  std::string memory_file;
  Duration restore_within = std::chrono::seconds(60);

  std::string user;
  std::string pid_file;
  bool daemonize = false;
  bool core_dumps = false;
  bool lock_memory = false;
  unsigned verbosity = 0;

  bool listens_by_default = false;
  std::vector<std::string> ignored;  // Flags that have no meaning here.
  std::vector<std::string> notices;  // What was passed over or changed, to be logged as warnings.
  Report settings;                   // For `stats settings`.
};

// Nothing if the arguments only asked for text, which this has printed.
// Throws std::runtime_error with one line that names the fault.
std::optional<Options> parse_options(const std::vector<std::string>& arguments);

}  // namespace memlease
