#include "invalidator/settings.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "invalidator/text.hpp"
#include "memlease/toml_section.hpp"

namespace memlease::invalidator {
namespace {

namespace fs = std::filesystem;
using client::Section;

Rule read_rule(const toml::node& node) {
  const Section section(node, "[[invalidator.rules]]", {"table", "keys"});
  std::string name;
  section.read("table", name);
  const std::string example = "[\"user:{id}\"]";
  const toml::array& keys = section.list("keys", example);

  Rule rule;
  if (const std::size_t dot = name.find('.'); dot != std::string::npos) {
    rule.database = trimmed(name.substr(0, dot));
    rule.table = trimmed(name.substr(dot + 1));
  }
  section.require(!rule.database.empty() && !rule.table.empty(), "table = \"DATABASE.TABLE\"");
  section.require(keys.is_homogeneous<std::string>(), "keys, such as " + example);
  for (const toml::node& key : keys) {
    const std::string& text = key.as_string()->get();
    try {
      rule.keys.emplace_back(text);
    } catch (const std::invalid_argument& error) {
      client::reject(key.source(), fmt::format("in the key '{}': {}", text, error.what()));
    }
  }
  return rule;
}

Settings read_settings(const toml::node& node, const fs::path& folder) {
  const Section section(
      node, "[invalidator]",
      {"host", "port", "socket", "user", "password", "password_file", "tls", "tls_ca_file",
       "tls_cert_file", "tls_key_file", "state_file", "trust_statement_text", "rules"});
  Settings settings;
  Login& login = settings.login;
  std::int64_t port = login.port;
  std::string state_file;
  section.read("host", login.host);
  section.read("port", port, 1);
  section.read_path("socket", login.socket, folder);
  section.read("user", login.user);
  section.read_password(login.password, folder);
  section.read("tls", login.tls);
  section.read_path("tls_ca_file", login.ca_file, folder);
  section.read_path("tls_cert_file", login.cert_file, folder);
  section.read_path("tls_key_file", login.key_file, folder);
  section.read_path("state_file", state_file, folder);
  section.read("trust_statement_text", settings.trust_statement_text);
  const toml::array& rules = section.list("rules", "[[invalidator.rules]]");
  login.host = std::string(trimmed(login.host));
  login.user = std::string(trimmed(login.user));
  login.port = static_cast<std::uint16_t>(port);
  settings.state_file = state_file;

  section.require(port == login.port, "a port from 1 to 65535");
  section.require(!login.user.empty(), "a user");
  section.require(login.tls || (login.ca_file + login.cert_file + login.key_file).empty(),
                  "tls = true to use its tls_ files");
  section.require(!state_file.empty(), "a state_file");
  section.require(!rules.empty(), "at least one [[invalidator.rules]]");
  for (const toml::node& rule : rules) settings.rules.push_back(read_rule(rule));
  return settings;
}

}  // namespace

Settings Settings::load(const fs::path& file) {
  try {
    const toml::table root = toml::parse_file(file.string());
    const toml::node* node = root.get("invalidator");
    if (node == nullptr) throw ConfigError("it has no [invalidator] table");
    return read_settings(*node, file.parent_path());
  } catch (const std::runtime_error& error) {
    throw ConfigError(file.string() + ": " + error.what());
  }
}

}  // namespace memlease::invalidator
