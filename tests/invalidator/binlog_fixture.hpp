#pragma once

#include <fmt/core.h>

#include "fixture.hpp"

namespace memlease::invalidator {

// For tests on MariaDB and MySQL.
class Binlog : public InvalidatorTest {
 protected:
  // Runs a statement in a session of its own that has the given settings.
  static void sql_with(const std::string& settings, const std::string& statement) {
    const std::unique_ptr<Database> session = connect();
    session->query("SET " + settings);
    session->query(statement);
  }

  static void compress(bool on) {
    sql(fmt::format(
        "SET {} = {:d}",
        is(Product::kMysql) ? "binlog_transaction_compression" : "GLOBAL log_bin_compress", on));
  }

  // Leaves the transaction prepared, and its connection closed.
  static void prepare_xa(const std::string& xid, const std::string& change) {
    const std::unique_ptr<Database> session = connect();
    if (is(Product::kMariaDb)) session->query("SET pseudo_slave_mode = 1");  // It then lets go.
    for (const std::string& step :
         {"XA START " + xid, change, "XA END " + xid, "XA PREPARE " + xid}) {
      session->query(step);
    }
  }
};

}  // namespace memlease::invalidator
