#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "invalidator/errors.hpp"

namespace memlease::invalidator {

// One SQL connection, in UTF-8. Every call may throw DatabaseError. Not thread-safe.
class Database {
 public:
  using Row = std::vector<std::string>;  // NULL is given as the empty string.

  Database() = default;
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  virtual ~Database() = default;

  virtual std::vector<Row> query(const std::string& sql) = 0;

  // `text` as an SQL string literal.
  virtual std::string quote(const std::string& text) = 0;

  // The last column of the first row; empty if there is none.
  std::string value(const std::string& sql);

 protected:
  // Once `stop` is requested, the call in progress and all later ones fail at once.
  void interrupt_on(const std::stop_token& stop, int socket);

 private:
  std::optional<std::stop_callback<std::function<void()>>> interrupt_;
};

}  // namespace memlease::invalidator
