// Config::load: the TOML pool file.

#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "memlease/config.hpp"
#include "memlease/key.hpp"
#include "memlease/toml_section.hpp"
#include "text.hpp"

namespace memlease {
namespace {

namespace fs = std::filesystem;

using client::reject;
using client::Section;

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw ConfigError(std::generic_category().message(errno));
  if (fs::is_directory(path)) throw ConfigError("it is a folder");
  return {std::istreambuf_iterator<char>(file), {}};
}

Server read_server(const toml::node& node) {
  Server server;
  std::string address = node.value_or(std::string());
  if (!node.is_string()) {
    const Section section(node, "a server that is not \"HOST:PORT\"", {"address", "weight"});
    section.read("address", address);
    section.read("weight", server.weight, 1);
  }
  try {
    server.address = Address::parse(address);
  } catch (const ConfigError& error) {
    reject(node.source(), error.what());
  }
  return server;
}

std::vector<Server> read_servers(const Section& section, std::string_view key) {
  std::vector<Server> servers;
  for (const toml::node& node : section.list(key, R"(["cache1:11211", "cache2:11211"])")) {
    servers.push_back(read_server(node));
  }
  return servers;
}

std::vector<Pool> read_pools(const Section& parent, std::string_view key, std::string_view header) {
  std::vector<Pool> pools;
  for (const toml::node& node : parent.list(key, header)) {
    const Section section(node, header, {"prefix", "servers", "replicated", "also_invalidate"});
    Pool& pool = pools.emplace_back();
    section.read("prefix", pool.prefix);
    section.read("replicated", pool.replicated);
    pool.servers = read_servers(section, "servers");
    pool.also_invalidate = read_servers(section, "also_invalidate");
  }
  return pools;
}

std::vector<Cluster> read_clusters(const toml::node& node) {
  if (!node.is_table()) reject(node.source(), "write each cluster as [clusters.NAME]");
  std::vector<Cluster> clusters;
  for (const auto& [name, table] : *node.as_table()) {
    const std::string path = "clusters." + printable(name.str());
    const Section section(table, '[' + path + ']',
                          {"servers", "gutter", "pools", "also_invalidate"});
    clusters.push_back({.name = std::string(name.str()),
                        .servers = read_servers(section, "servers"),
                        .gutter = read_servers(section, "gutter"),
                        .pools = read_pools(section, "pools", "[[" + path + ".pools]]"),
                        .also_invalidate = read_servers(section, "also_invalidate")});
  }
  return clusters;
}

Markers read_markers(const toml::node& node) {
  const Section section(node, "[markers]", {"servers", "ttl_seconds"});
  Markers markers{.servers = read_servers(section, "servers")};
  section.read("ttl_seconds", markers.ttl, 1);
  return markers;
}

TlsOptions read_tls(const toml::node& node, const fs::path& folder) {
  const Section section(node, "[connection.tls]",
                        {"ca_file", "cert_file", "key_file", "server_name"});
  TlsOptions tls;
  section.read_path("ca_file", tls.ca_file, folder);
  section.read_path("cert_file", tls.cert_file, folder);
  section.read_path("key_file", tls.key_file, folder);
  section.read("server_name", tls.server_name);
  return tls;
}

ConnectionOptions read_connection(const toml::node& node, const fs::path& folder) {
  const Section section(node, "[connection]",
                        {"timeout_ms", "username", "password", "password_file", "tls"});
  ConnectionOptions options;
  section.read("timeout_ms", options.timeout, 1);
  section.read("username", options.username);
  section.read_password(options.password, folder);
  if (const toml::node* tls = section.find("tls")) options.tls = read_tls(*tls, folder);
  return options;
}

ClientOptions read_client(const toml::node& node) {
  const Section section(node, "[client]",
                        {"cluster", "retry_interval_ms", "max_wait_ms", "absent_ttl_seconds",
                         "window", "max_backlog"});
  ClientOptions options;
  section.read("cluster", options.cluster);
  section.read("retry_interval_ms", options.retry_interval, 1);
  section.read("max_wait_ms", options.max_wait, 0);
  section.read("absent_ttl_seconds", options.absent_ttl, 0);
  section.read("window", options.window, 1);
  section.read("max_backlog", options.max_backlog, 0);
  return options;
}

std::optional<Scheme> read_placement(const Section& top) {
  const toml::node* node = top.find("placement");
  if (node == nullptr) return std::nullopt;
  std::string name;
  top.read("placement", name);
  try {
    return parse_scheme(name);
  } catch (const ConfigError& error) {
    reject(node->source(), error.what());
  }
}

toml::table parse(const std::string& text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw ConfigError("it is saved as UTF-16; save it as UTF-8");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    reject(error.source(), printable(error.description()));
  }
}

Config read_config(const fs::path& file) {
  const toml::table root = parse(read_file(file));
  const Section top(root, "the file",
                    {"placement", "unhashed_prefix", "clusters", "regional_pools", "markers",
                     "connection", "client", "invalidator"});
  Config config{.placement = read_placement(top)};
  top.read("unhashed_prefix", config.unhashed_prefix);
  config.regional_pools = read_pools(top, "regional_pools", "[[regional_pools]]");
  if (const toml::node* node = top.find("clusters")) config.clusters = read_clusters(*node);
  if (const toml::node* node = top.find("markers")) config.markers = read_markers(*node);
  if (const toml::node* node = top.find("client")) config.client = read_client(*node);
  if (const toml::node* node = top.find("connection")) {
    config.connection = read_connection(*node, file.parent_path());
  }
  config.validate();
  return config;
}

}  // namespace

std::string read_password_file(const fs::path& file) {
  try {
    const std::string text = read_file(file);
    const std::size_t start = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
    return text.substr(start, text.find_first_of("\r\n") - start);
  } catch (const ConfigError& error) {
    throw ConfigError("cannot read the password file " + printable(file.native()) + ": " +
                      error.what());
  }
}

Config Config::load(const fs::path& file) {
  try {
    return read_config(file);
  } catch (const ConfigError& error) {
    throw ConfigError(printable(file.native()) + ": " + error.what());
  }
}

}  // namespace memlease
