#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

struct st_mysql;

namespace memlease::invalidator {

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

class DatabaseError : public std::runtime_error {
 public:
  DatabaseError(unsigned code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  unsigned code() const { return code_; }

  // Whether the server is away or busy, as opposed to refusing what was asked.
  bool is_outage() const;

 private:
  unsigned code_;
};

// One connection to MariaDB, in utf8mb4. Every call may throw DatabaseError. Not thread-safe.
class Database {
 public:
  using Row = std::vector<std::string>;  // NULL is given as the empty string.

  // Once `stop` is requested, the call in progress and all later ones fail at once.
  explicit Database(const Login& login, const std::stop_token& stop = {});

  std::vector<Row> query(std::string_view sql);

  // The last column of the first row; empty if there is none.
  std::string value(std::string_view sql);

  // `text` as an SQL string literal.
  std::string quote(std::string_view text);

  st_mysql* handle() { return handle_.get(); }
  DatabaseError last_error();

 private:
  std::unique_ptr<st_mysql, void (*)(st_mysql*)> handle_;
  std::optional<std::stop_callback<std::function<void()>>> interrupt_;
};

}  // namespace memlease::invalidator
