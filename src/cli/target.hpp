#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memlease/connection.hpp"
#include "memlease/placement.hpp"

namespace memlease::cli {

// The flags that say which servers to use and how. Those given override the pool file.
struct TargetOptions {
  std::vector<std::string> servers;
  std::string config_file;
  std::string cluster;
  std::uint32_t timeout_ms = 0;
  bool tls = false;
  TlsOptions tls_files;
  std::string username;
  std::string password_file;
};

// The servers that a command works on, each known by its index.
class Target {
 public:
  explicit Target(const TargetOptions& options);  // Throws ConfigError.

  const Config& config() const { return config_; }
  const Placement& placement() const { return placement_; }
  Connection& connection(std::size_t server) { return connections_[server]; }

  // Every server that may hold a value. Writes always go to all clusters.
  std::vector<std::size_t> caches() const;

  // The servers to look at: those of --cluster, or else all, marker servers included.
  const std::vector<std::size_t>& watched() const { return watched_; }

 private:
  std::size_t index_of(const Address& address);

  Config config_;
  Placement placement_;
  std::vector<Connection> connections_;
  std::vector<std::size_t> watched_;
};

// Runs `work` on each server, and reports those that fail. Returns whether none did.
bool for_each_server(const std::vector<std::size_t>& servers,
                     const std::function<void(std::size_t server)>& work);

std::optional<std::string_view> find_stat(const Stats& stats, std::string_view name);
double stat_number(const Stats& stats, std::string_view name);  // 0 if it is missing.

inline bool is_memleased(const Stats& stats) {
  return find_stat(stats, "memlease_version").has_value();
}

// Calls `visit` for each of the server's keys that start with `prefix`.
void scan_keys(Connection& connection, std::string_view prefix, bool show_progress,
               const std::function<void(const KeyInfo&)>& visit);

}  // namespace memlease::cli
