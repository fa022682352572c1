#include "target.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>

#include "output.hpp"

namespace memlease::cli {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void override_with(std::string& setting, const std::string& given) {
  if (!given.empty()) setting = given;
}

Config base_config(const TargetOptions& options) {
  if (!options.config_file.empty()) return Config::load(options.config_file);
  std::vector<Address> addresses;
  addresses.reserve(options.servers.size());
  for (const std::string& server : options.servers) addresses.push_back(Address::parse(server));
  if (addresses.empty()) addresses.push_back({.host = "127.0.0.1"});
  Config config = Config::for_servers(addresses);
  config.connection.timeout = std::chrono::seconds(3);  // A person can wait longer than a page can.
  return config;
}

Config make_config(const TargetOptions& options) {
  Config config = base_config(options);
  override_with(config.client.cluster, options.cluster);

  ConnectionOptions& connection = config.connection;
  if (options.timeout_ms > 0) connection.timeout = std::chrono::milliseconds(options.timeout_ms);
  override_with(connection.username, options.username);
  if (!options.password_file.empty()) {
    connection.password = read_password_file(options.password_file);
  } else if (!connection.username.empty()) {
    override_with(connection.password, environment("MEMLEASE_PASSWORD"));
  }

  if (options.tls && !connection.tls) connection.tls.emplace();
  for (const auto setting : {&TlsOptions::ca_file, &TlsOptions::cert_file, &TlsOptions::key_file,
                             &TlsOptions::server_name}) {
    if ((options.tls_files.*setting).empty()) continue;
    if (!connection.tls) connection.tls.emplace();
    (*connection.tls).*setting = options.tls_files.*setting;
  }
  return config;
}

}  // namespace

Target::Target(const TargetOptions& options) : config_(make_config(options)), placement_(config_) {
  for (const Address& address : placement_.servers()) index_of(address);

  Config shown = config_;
  if (!options.cluster.empty()) shown.clusters = {config_.clusters[config_.own_cluster()]};
  const Placement shown_placement(shown);
  for (const Address& address : shown_placement.servers()) watched_.push_back(index_of(address));
  if (!config_.markers) return;
  for (const Server& server : config_.markers->servers) {
    const std::size_t index = index_of(server.address);
    if (std::ranges::find(watched_, index) == watched_.end()) watched_.push_back(index);
  }
}

std::size_t Target::index_of(const Address& address) {
  const std::size_t index =
      std::ranges::find(connections_, address, &Connection::address) - connections_.begin();
  if (index == connections_.size()) connections_.emplace_back(address, config_.connection);
  return index;
}

std::vector<std::size_t> Target::caches() const {
  std::vector<std::size_t> servers(placement_.servers().size());
  std::iota(servers.begin(), servers.end(), 0);
  return servers;
}

bool for_each_server(const std::vector<std::size_t>& servers,
                     const std::function<void(std::size_t server)>& work) {
  bool all_served = true;
  for (const std::size_t server : servers) {
    try {
      work(server);
    } catch (const ServerError& error) {
      print_error(error.what());
      all_served = false;
    }
  }
  return all_served;
}

std::optional<std::string_view> find_stat(const Stats& stats, std::string_view name) {
  const auto found = std::ranges::find(stats, name, &Stats::value_type::first);
  if (found == stats.end()) return std::nullopt;
  return found->second;
}

double stat_number(const Stats& stats, std::string_view name) {
  const std::string_view text = find_stat(stats, name).value_or("0");
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return static_cast<double>(number);
}

void scan_keys(Connection& connection, std::string_view prefix, bool show_progress,
               const std::function<void(const KeyInfo&)>& visit) {
  const auto total = static_cast<std::size_t>(stat_number(connection.stats(), "curr_items"));
  const std::string what = "reading the keys of " + printable(connection.address().to_string());
  Progress progress(show_progress);
  std::size_t seen = 0;
  connection.list_keys([&](const KeyInfo& info) {
    ++seen;
    progress.update(what, seen, std::max(seen, total));
    if (info.key.starts_with(prefix)) visit(info);
  });
}

}  // namespace memlease::cli
