#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>

#include "memlease/config.hpp"
#include "memlease/key.hpp"

// Reads the tables of a pool file, for the library and for the invalidator. It needs toml++, and
// may change in any release.
namespace memlease::client {

[[noreturn]] inline void reject(const toml::source_region& where, const std::string& why) {
  throw ConfigError("line " + std::to_string(where.begin.line) + ": " + why);
}

// A TOML table with a known set of keys. Each read() leaves its target alone if the key is absent.
class Section {
 public:
  Section(const toml::node& node, std::string_view name,
          std::initializer_list<std::string_view> known)
      : table_(node.as_table()), name_(name) {
    if (table_ == nullptr) reject(node.source(), std::string(name) + " must be a table");
    for (const auto& [key, value] : *table_) {
      if (std::ranges::find(known, key.str()) != known.end()) continue;
      if (key == "placement" || key == "unhashed_prefix") {
        reject(key.source(), std::string(key.str()) + " goes at the top, before any [table]");
      }
      std::string why = "unknown key \"" + printable(key.str()) + "\" in ";
      why.append(name).append(", which takes:");
      for (const std::string_view each : known) why.append(" ").append(each);
      reject(key.source(), why);
    }
  }

  const toml::node* find(std::string_view key) const { return table_->get(key); }

  // The elements of the list at `key`; none if it is absent.
  const toml::array& list(std::string_view key, std::string_view example) const {
    static const toml::array kNone;
    const toml::node* node = find(key);
    if (node == nullptr) return kNone;
    if (!node->is_array()) wrong(key, "a list, as in " + std::string(example));
    return *node->as_array();
  }

  void read(std::string_view key, std::string& text) const {
    text = exact(key, text, "text in quotes");
  }

  void read(std::string_view key, bool& flag) const { flag = exact(key, flag, "true or false"); }

  // For counts and durations.
  template <typename Number>
  void read(std::string_view key, Number& target, std::int64_t least) const {
    constexpr std::int64_t kMost = 1'000'000'000;
    if (find(key) == nullptr) return;
    const std::string wanted =
        "a whole number from " + std::to_string(least) + " to " + std::to_string(kMost);
    const std::int64_t number = exact(key, least, wanted);
    if (number < least || number > kMost) wrong(key, wanted);
    target = Number(number);
  }

  void read_path(std::string_view key, std::string& path,
                 const std::filesystem::path& folder) const {
    read(key, path);
    if (!path.empty()) path = folder / path;
  }

  // Reads `password`, or the file that `password_file` names.
  void read_password(std::string& password, const std::filesystem::path& folder) const {
    std::string file;
    read("password", password);
    read_path("password_file", file, folder);
    if (file.empty()) return;
    if (!password.empty()) wrong("password", "left out with password_file");
    password = read_password_file(file);
  }

  void require(bool condition, const std::string& what) const {
    if (!condition) reject(table_->source(), name_ + " needs " + what);
  }

  [[noreturn]] void wrong(std::string_view key, const std::string& wanted) const {
    reject(find(key)->source(), std::string(key) + " must be " + wanted);
  }

 private:
  template <typename T>
  T exact(std::string_view key, const T& fallback, const std::string& wanted) const {
    const toml::node* node = find(key);
    if (node == nullptr) return fallback;
    const std::optional<T> value = node->value_exact<T>();
    if (!value) wrong(key, wanted);
    return *value;
  }

  const toml::table* table_;
  std::string name_;
};

}  // namespace memlease::client
