#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "invalidator/database.hpp"
#include "invalidator/settings.hpp"

struct pg_conn;
struct pg_result;

namespace memlease::invalidator {

bool is_connection_string(const std::string& text);

// A connection to PostgreSQL, which spells values in UTF-8, ISO dates and UTC.
class PostgresDatabase : public Database {
 public:
  enum class Mode { kSql, kReplication };

  explicit PostgresDatabase(const PostgresSettings& settings, Mode mode = Mode::kSql,
                            const std::stop_token& stop = {});

  std::vector<Row> query(const std::string& sql) override;
  std::string quote(const std::string& text) override;

  int major_version() const;

  // These two follow a query of START_REPLICATION. A message lasts until the next call, and there
  // is none if `patience` runs out.
  std::optional<std::string_view> receive(std::chrono::milliseconds patience);
  void send(std::string_view message);

 private:
  DatabaseError error_of(const pg_result* result) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  std::unique_ptr<char, void (*)(void*)> message_;
};

}  // namespace memlease::invalidator
