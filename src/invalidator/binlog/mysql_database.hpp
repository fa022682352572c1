#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "invalidator/database.hpp"
#include "invalidator/settings.hpp"

struct st_mysql;

namespace memlease::invalidator {

enum class Flavor { kMariaDb, kMysql };

// A connection to MariaDB or MySQL.
class MysqlDatabase : public Database {
 public:
  explicit MysqlDatabase(const Login& login, const std::stop_token& stop = {});

  std::vector<Row> query(const std::string& sql) override;
  std::string quote(const std::string& text) override;

  Flavor flavor() const;

  // Each asks for the binary log, as a replica does. Only next_event() may follow.
  void request_log(std::string_view file, std::uint32_t offset);
  void request_log_without(std::string_view encoded_gtids);

  // The bytes of the next event, which last until the next call. An idle server sends a heartbeat
  // five times a second. Also throws LogGap.
  std::string_view next_event();

 private:
  void send_request(int command, const std::string& request);
  DatabaseError last_error() const;

  std::unique_ptr<st_mysql, void (*)(st_mysql*)> handle_;
  bool is_connected_ = false;
};

// Whether `error` has that number of the server's.
inline bool has_code(const DatabaseError& error, unsigned number) {
  return error.code() == std::to_string(number);
}

}  // namespace memlease::invalidator
