#include "invalidator/settings.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <fstream>
#include <set>
#include <stdexcept>
#include <utility>

#include "invalidator/text.hpp"
#include "memlease/error.hpp"

namespace memlease::invalidator {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const toml::node& node, std::string_view why) {
  throw ConfigError(fmt::format("line {}: {}", node.source().begin.line, why));
}

// Reads a table's values, and afterwards objects to any key that was not asked for.
class Fields {
 public:
  Fields(const toml::node& node, std::string name) : node_(node), name_(std::move(name)) {
    if (!node.is_table()) fail(node, "expected " + name_);
  }

  template <typename T>
  T get(const std::string& key, const T& fallback, std::string_view wanted) {
    const toml::node* node = ask(key);
    if (node == nullptr) return fallback;
    if (!node->is<T>()) fail(*node, fmt::format("{} must be {}", key, wanted));
    return *node->value<T>();
  }

  bool flag(const std::string& key) { return get(key, false, "true or false"); }

  std::string text(const std::string& key, const std::string& fallback = "") {
    return get(key, fallback, "text in quotes");
  }

  const toml::array& list(const std::string& key) {
    static const toml::array kEmpty;
    const toml::node* node = ask(key);
    if (node != nullptr && !node->is_array()) fail(*node, key + " must be a list");
    return node == nullptr ? kEmpty : *node->as_array();
  }

  void reject_others() const {
    for (const auto& [key, node] : *node_.as_table()) {
      if (asked_.contains(std::string(key.str()))) continue;
      std::string known;
      for (const std::string& each : asked_) known += " " + each;
      fail(node, fmt::format("unknown key '{}' in {}, which takes:{}", key.str(), name_, known));
    }
  }

  void require(bool condition, std::string_view what) const {
    if (!condition) fail(node_, fmt::format("{} needs {}", name_, what));
  }

 private:
  const toml::node* ask(const std::string& key) {
    asked_.insert(key);
    return node_.as_table()->get(key);
  }

  const toml::node& node_;
  std::string name_;
  std::set<std::string> asked_;
};

Rule read_rule(const toml::node& node) {
  Fields fields(node, "[[invalidator.rules]]");
  const std::string name = fields.text("table");
  const toml::array& keys = fields.list("keys");
  fields.reject_others();

  Rule rule;
  if (const std::size_t dot = name.find('.'); dot != std::string::npos) {
    rule.database = trimmed(name.substr(0, dot));
    rule.table = trimmed(name.substr(dot + 1));
  }
  fields.require(!rule.database.empty() && !rule.table.empty(), "table = \"DATABASE.TABLE\"");
  fields.require(keys.is_homogeneous<std::string>(), "keys, such as [\"user:{id}\"]");
  for (const toml::node& key : keys) {
    const std::string& text = key.as_string()->get();
    try {
      rule.keys.emplace_back(text);
    } catch (const std::invalid_argument& error) {
      fail(key, fmt::format("in the key '{}': {}", text, error.what()));
    }
  }
  return rule;
}

std::string read_password(const fs::path& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw ConfigError("cannot read a password in " + path.string());
  if (line.starts_with("\uFEFF")) line.erase(0, 3);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

Settings read_settings(const toml::node& node, const fs::path& folder) {
  Fields fields(node, "[invalidator]");
  const auto path = [&](const std::string& key) {
    const std::string text = fields.text(key);
    return text.empty() ? text : (folder / text).string();
  };
  Settings settings;
  Login& login = settings.login;
  login.host = trimmed(fields.text("host", login.host));
  const auto port = fields.get<std::int64_t>("port", login.port, "a number");
  login.socket = path("socket");
  login.user = trimmed(fields.text("user"));
  login.password = fields.text("password");
  const std::string password_file = path("password_file");
  login.ca_file = path("tls_ca_file");
  login.cert_file = path("tls_cert_file");
  login.key_file = path("tls_key_file");
  login.tls = fields.flag("tls");
  settings.state_file = path("state_file");
  settings.trust_statement_text = fields.flag("trust_statement_text");
  const toml::array& rules = fields.list("rules");
  fields.reject_others();

  fields.require(port > 0 && port <= 65535, "a port from 1 to 65535");
  fields.require(!login.user.empty(), "a user");
  fields.require(login.password.empty() || password_file.empty(),
                 "password or password_file, not both");
  fields.require(login.tls || (login.ca_file + login.cert_file + login.key_file).empty(),
                 "tls = true to use its tls_ files");
  fields.require(!settings.state_file.empty(), "a state_file");
  fields.require(!rules.empty(), "at least one [[invalidator.rules]]");
  login.port = static_cast<std::uint16_t>(port);
  if (!password_file.empty()) login.password = read_password(password_file);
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
