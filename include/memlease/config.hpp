// The servers of one region and how to reach them: the contents of a pool file.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memlease/address.hpp"
#include "memlease/error.hpp"

namespace memlease {

struct TlsOptions {
  std::string ca_file;      // Empty: the system's authorities. Certificates are always verified.
  std::string cert_file;    // This client's certificate chain, for servers that ask for one.
  std::string key_file;     // Empty: the key is in cert_file.
  std::string server_name;  // The name in the servers' certificates. Empty: each server's host.
};

struct ConnectionOptions {
  std::chrono::milliseconds timeout{500};  // The longest silence, connecting or awaiting a reply.
  std::optional<TlsOptions> tls;
  std::string username;  // Empty: no authentication.
  std::string password;
};

// The first line of a file. Throws ConfigError.
std::string read_password_file(const std::filesystem::path& file);

struct ClientOptions {
  std::string cluster;  // The cluster to read from. May be empty if there is only one.
  std::chrono::milliseconds retry_interval{1000};  // Between tries of a failed server.
  // How long to wait for another client's fill before loading without a lease. The default
  // outlasts the servers' lease timeout, so one reader replaces a dead holder, not all of them.
  std::chrono::milliseconds max_wait{12'000};
  std::chrono::seconds absent_ttl{60};  // Most that "no such row" is cached for. Zero: not at all.
  std::size_t window = 512;             // Keys that one call has in flight, over all servers.
  std::size_t max_backlog = 100'000;    // Undelivered keys a server; past it the server is flushed.
};

struct Server {
  Address address;
  std::uint32_t weight = 1;
};

// How clients pick a key's server from a pool. Only ketama has weights.
enum class Scheme {
  kKetama,        // As libmemcached's KETAMA_WEIGHTED, and twemproxy's ketama with MD5.
  kPymemcache,    // As pymemcache's HashClient, for keys given as `str`.
  kLibmemcached,  // As libmemcached, pylibmc and php-memcached with their default settings.
};

// Reads "ketama", "pymemcache", "pylibmc" or "php-memcached". Throws ConfigError.
Scheme parse_scheme(std::string_view name);

// Servers for the keys that start with `prefix`. The longest matching prefix wins.
struct Pool {
  std::string prefix;
  std::vector<Server> servers;
  bool replicated = false;              // Every server holds every key: read one, invalidate all.
  std::vector<Server> also_invalidate;  // While `servers` is being changed: the other list.
};

struct Cluster {
  std::string name;
  std::vector<Server> servers;  // For keys that match no pool.
  std::vector<Server> gutter;   // Takes the keys of a failed server. May be empty.
  std::vector<Pool> pools;
  std::vector<Server> also_invalidate;  // While `servers` is being changed: the other list.
};

// Remote markers, for a region whose loaders read a lagging replica.
struct Markers {
  std::vector<Server> servers;
  std::chrono::seconds ttl{30};  // Must exceed the replica's worst lag.
};

struct Config {
  std::vector<Cluster> clusters;
  std::vector<Pool> regional_pools;  // Shared by all clusters.
  std::optional<Markers> markers;
  ConnectionOptions connection;
  ClientOptions client;
  // How every client of these servers places keys. Unset: this library uses ketama, and tools
  // assume nothing.
  std::optional<Scheme> placement;
  // A start of keys that is left out of their hash, as pymemcache's `key_prefix` and
  // php-memcached's OPT_PREFIX_KEY are. Keys are still given to this library whole.
  std::string unhashed_prefix;

  // Reads and validates a TOML pool file, passing over its [invalidator] table. Paths in it are
  // relative to the file. Throws ConfigError.
  static Config load(const std::filesystem::path& file);

  // One cluster of these servers, with every option at its default.
  static Config for_servers(const std::vector<Address>& servers);

  // Throws ConfigError for an empty pool, a repeated prefix, a gutter that also serves a pool,
  // an option out of range, and the like.
  void validate() const;

  // The index of the cluster that `client.cluster` names. Throws ConfigError if it names none.
  std::size_t own_cluster() const;
};

}  // namespace memlease
