#include "daemon/options.hpp"

#include <fmt/core.h>

#include <random>

#include "daemon/arguments.hpp"
#include "daemon/extended_options.hpp"
#include "daemon/flags.hpp"
#include "daemon/text_file.hpp"

namespace memlease {
namespace {

void reconcile_network(Options& options, const Unchecked& given) {
  ServerOptions& server = options.server;
  for (const std::string& address : given.listen) {
    if (!address.empty()) server.endpoints.push_back(Endpoint::parse(trim(address)));
  }
  options.listens_by_default = server.endpoints.empty() && server.unix_socket.empty();
  if (server.endpoints.empty()) {
    server.endpoints = {{.address = {"127.0.0.1"}}, {.address = {"::1"}, .optional = true}};
  }
  if (!given.has_tcp_port && server.udp_port != ServerOptions::kNoPort)
    server.tcp_port = server.udp_port;
  server.times_service = !options.metrics.empty();

  const bool authenticates = options.sasl || !options.auth_file.empty();
  require(!authenticates || server.udp_port == ServerOptions::kNoPort,
          "-U cannot be used with -Y or -S: UDP has no login");
  if (options.tls_enabled &&
      std::exchange(server.udp_port, ServerOptions::kNoPort) != ServerOptions::kNoPort) {
    options.notices.emplace_back("UDP stays off, because it cannot use TLS");
  }
  require(!options.tls_enabled || !options.tls.chain_cert.empty(),
          "-Z needs -o ssl_chain_cert=FILE");
  for (const Endpoint& endpoint : server.endpoints) {
    require(options.tls_enabled || endpoint.tls == Endpoint::Tls::kDefault ||
                endpoint.tls == Endpoint::Tls::kOff,
            "-l: btls: and mtls: need -Z");
  }
  if (options.sasl) {
    require(server.protocol != Protocol::kText, "-S cannot be used with -B ascii; -Y can");
    server.protocol = Protocol::kBinary;
  }
}

void reconcile_cache(Options& options, const Unchecked& given) {
  CacheOptions& cache = options.cache;
  require(cache.memory_limit >= kMiB, "-m must be at least 1 MB");
  require(cache.max_item_size >= kKiB && cache.max_item_size <= kKiB * kMiB,
          "-I must be from 1k to 1g");
  require(cache.max_item_size <= cache.memory_limit / 2,
          "-I (1m by default) must be at most half of -m");
  require(!given.gutter || !options.server.warm_from,
          "--warm-from cannot be used with --gutter: a gutter must hold nothing old");
  if (given.gutter) cache.gutter_ttl = given.gutter_ttl;
  if (const std::size_t most = Geometry::max_threads(cache.memory_limit); cache.threads > most) {
    options.notices.push_back(
        fmt::format("using {} threads, the most that this -m has room for", most));
    cache.threads = most;
  }
  std::random_device entropy;
  cache.seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  const char* debug_clock = std::getenv("MEMLEASE_DEBUG_CLOCK");
  cache.debug_clock = debug_clock != nullptr && std::string_view(debug_clock) == "1";
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments) {
  Options options;
  const auto reconcile = [&](const Unchecked& given) {
    apply_extended_options(given.extended, options);
    reconcile_network(options, given);
    reconcile_cache(options, given);
  };
  if (!parse_flags(expand_arguments(arguments), options, reconcile)) return std::nullopt;
  add_extended_settings(options);
  return options;
}

}  // namespace memlease
