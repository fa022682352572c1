#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "invalidator/database.hpp"
#include "invalidator/key_template.hpp"

namespace memlease::invalidator {

// The keys that one table's rows are cached under.
struct Rule {
  std::string database;
  std::string table;
  std::vector<KeyTemplate> keys;

  std::string name() const { return database + "." + table; }
};

// The [invalidator] table of a pool file.
struct Settings {
  Login login;
  std::filesystem::path state_file;
  bool trust_statement_text = false;  // A write logged as SQL changes only the tables it names.
  std::vector<Rule> rules;

  // Paths in the file are relative to it. Throws ConfigError.
  static Settings load(const std::filesystem::path& file);
};

}  // namespace memlease::invalidator
