#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>

#include "invalidator/rule.hpp"

namespace memlease::invalidator {

// How to reach MariaDB or MySQL.
struct Login {
  std::string host = "127.0.0.1";
  std::uint16_t port = 3306;
  std::string socket;  // If not empty, used instead of host and port.
  std::string user;
  std::string password;
  bool tls = false;     // The server's certificate is always verified.
  std::string ca_file;  // Empty: the system's authorities.
  std::string cert_file;
  std::string key_file;
};

struct MysqlSettings {
  Login login;
  bool trust_statement_text = false;  // A write logged as SQL changes only the tables it names.
};

struct PostgresSettings {
  std::string connection;  // For libpq.
  std::string password;    // If not empty, it overrides the connection string's.
  std::string publication = "memlease";
  std::string slot = "memlease";
};

// The [invalidator] table of a pool file.
struct Settings {
  std::variant<MysqlSettings, PostgresSettings> database;
  std::filesystem::path state_file;
  Rules rules;

  // Paths in the file are relative to it. Throws ConfigError.
  static Settings load(const std::filesystem::path& file);
};

}  // namespace memlease::invalidator
