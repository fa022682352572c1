#include "invalidator/settings.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "invalidator/postgres/postgres_database.hpp"
#include "invalidator/text.hpp"
#include "memlease/toml_section.hpp"

namespace memlease::invalidator {
namespace {

namespace fs = std::filesystem;
using client::Section;

constexpr std::size_t kMaxPostgresName = 63;

void read_rule(const toml::node& node, bool allow_flush, Rules& rules) {
  const Section section(node, "[[invalidator.rules]]", {"table", "keys"});
  std::string name;
  section.read("table", name);
  const std::string example = "[\"user:{id}\"]";
  const toml::array& keys = section.list("keys", example);

  TableName table;
  if (const std::size_t dot = name.find('.'); dot != std::string::npos) {
    table = TableName::of(trimmed(name.substr(0, dot)), trimmed(name.substr(dot + 1)));
  }
  section.require(!table.schema.empty() && !table.table.empty(),
                  "table = \"DATABASE.TABLE\", or \"SCHEMA.TABLE\" on PostgreSQL");
  section.require(keys.is_homogeneous<std::string>(), "keys, such as " + example);
  for (const toml::node& key : keys) {
    const std::string& text = key.as_string()->get();
    try {
      KeyTemplate key_template(text);
      if (key_template.prefix().empty() && !allow_flush) {
        throw std::invalid_argument(
            "it starts with no fixed text, so its table could be cleared only by flushing every "
            "server; give it a prefix, or set allow_flush = true");
      }
      rules.add(table, std::move(key_template));
    } catch (const std::invalid_argument& error) {
      client::reject(key.source(), fmt::format("in the key '{}': {}", text, error.what()));
    }
  }
}

MysqlSettings read_mysql(const Section& section, const fs::path& folder) {
  for (const char* key : {"publication", "slot"}) {
    if (section.find(key) != nullptr) section.wrong(key, "left out without postgresql");
  }
  MysqlSettings mysql;
  Login& login = mysql.login;
  std::int64_t port = login.port;
  section.read("host", login.host);
  section.read("port", port, 1);
  section.read_path("socket", login.socket, folder);
  section.read("user", login.user);
  section.read_password(login.password, folder);
  section.read("tls", login.tls);
  section.read_path("tls_ca_file", login.ca_file, folder);
  section.read_path("tls_cert_file", login.cert_file, folder);
  section.read_path("tls_key_file", login.key_file, folder);
  section.read("trust_statement_text", mysql.trust_statement_text);
  login.host = std::string(trimmed(login.host));
  login.user = std::string(trimmed(login.user));
  login.port = static_cast<std::uint16_t>(port);

  section.require(port == login.port, "a port from 1 to 65535");
  section.require(!login.user.empty(), "a user, or postgresql");
  section.require(login.tls || (login.ca_file + login.cert_file + login.key_file).empty(),
                  "tls = true to use its tls_ files");
  return mysql;
}

PostgresSettings read_postgres(const Section& section, const fs::path& folder) {
  for (const char* key : {"host", "port", "socket", "user", "tls", "tls_ca_file", "tls_cert_file",
                          "tls_key_file", "trust_statement_text"}) {
    if (section.find(key) != nullptr) section.wrong(key, "left out with postgresql");
  }
  PostgresSettings postgres;
  section.read("postgresql", postgres.connection);
  section.read_password(postgres.password, folder);
  // Both are names that SQL would fold to lower case.
  for (const auto& [key, name] :
       {std::pair{"publication", &postgres.publication}, {"slot", &postgres.slot}}) {
    section.read(key, *name);
    *name = ascii_lower(trimmed(*name));
    if (name->empty() || name->size() > kMaxPostgresName ||
        name->find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
      section.wrong(key, "1 to 63 letters, digits and underscores");
    }
  }
  if (!is_connection_string(postgres.connection)) {  // libpq's message may quote the password.
    section.wrong("postgresql", "a libpq connection string, such as \"host=db dbname=shop\"");
  }
  return postgres;
}

Settings read_settings(const toml::node& node, const fs::path& folder) {
  const Section section(
      node, "[invalidator]",
      {"host", "port", "socket", "user", "password", "password_file", "tls", "tls_ca_file",
       "tls_cert_file", "tls_key_file", "trust_statement_text", "postgresql", "publication", "slot",
       "state_file", "allow_flush", "rules"});
  Settings settings;
  if (section.find("postgresql") != nullptr) {
    settings.database = read_postgres(section, folder);
  } else {
    settings.database = read_mysql(section, folder);
  }
  std::string state_file;
  bool allow_flush = false;
  section.read_path("state_file", state_file, folder);
  section.read("allow_flush", allow_flush);
  const toml::array& rules = section.list("rules", "[[invalidator.rules]]");
  section.require(!state_file.empty(), "a state_file");
  section.require(!rules.empty(), "at least one [[invalidator.rules]]");
  settings.state_file = state_file;
  for (const toml::node& rule : rules) read_rule(rule, allow_flush, settings.rules);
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
