#include "invalidator/binlog/server_checks.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <map>
#include <string>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using Weight = Fault::Weight;

std::map<std::string, std::string> read_variables(Database& database) {
  std::map<std::string, std::string> variables;
  for (const Database::Row& row : database.query(
           "SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_bin', 'binlog_format',"
           " 'binlog_row_image', 'binlog_row_metadata', 'gtid_mode', 'log_slave_updates',"
           " 'log_replica_updates', 'binlog_storage_engine', 'wsrep_on')")) {
    variables[ascii_lower(row[0])] = row[1];
  }
  return variables;
}

// Its rows have the file, the offset, binlog_do_db and binlog_ignore_db.
std::vector<Database::Row> log_status(Database& database, Flavor flavor) {
  try {
    if (flavor == Flavor::kMysql) return database.query("SHOW BINARY LOG STATUS");
  } catch (const DatabaseError& error) {  // That is its name since MySQL 8.2.
    if (!has_code(error, ER_PARSE_ERROR)) throw;
  }
  return database.query("SHOW MASTER STATUS");
}

}  // namespace

Faults check_server(Database& database, Flavor flavor, const Tables& mapped) {
  Faults faults;
  const auto add = [&](Weight weight, const std::string& text) {
    faults.push_back({weight, text, weight == Weight::kBlind ? mapped : Tables()});
  };
  std::map<std::string, std::string> variables = read_variables(database);
  const auto require = [&](const std::string& name, const std::string& needed, Weight weight) {
    const std::string& value = variables[name];
    if (value == needed) return;
    add(weight, fmt::format("the server's {} is {}, and must be {}", name,
                            value.empty() ? "missing" : value, needed));
  };
  const bool is_mysql = flavor == Flavor::kMysql;
  require("log_bin", "ON", Weight::kBlind);
  require("binlog_format", "ROW", Weight::kError);
  require("binlog_row_image", "FULL", Weight::kError);
  require("binlog_row_metadata", "FULL", Weight::kError);
  if (is_mysql) require("gtid_mode", "ON", Weight::kBlind);

  if ((variables["log_slave_updates"] == "OFF" || variables["log_replica_updates"] == "OFF") &&
      !database.query(is_mysql ? "SHOW REPLICA STATUS" : "SHOW ALL SLAVES STATUS").empty()) {
    add(Weight::kBlind, fmt::format("the server is a replica, so its log_{}_updates must be ON",
                                    is_mysql ? "replica" : "slave"));
  }
  if (variables["wsrep_on"] == "ON") {
    add(Weight::kBlind, "the server's wsrep_on is ON, and Galera is not supported");
  }
  if (!variables["binlog_storage_engine"].empty()) {
    add(Weight::kBlind, "the server's binlog_storage_engine is set; its log must be kept in files");
  }
  // Whichever databases they name, both go by a session's default one when they judge DDL.
  for (const Database::Row& row : log_status(database, flavor)) {
    for (const auto& [column, name] : {std::pair{2, "binlog_do_db"}, {3, "binlog_ignore_db"}}) {
      if (row.at(column).empty()) continue;
      add(Weight::kBlind,
          fmt::format("the server's {} can keep a TRUNCATE or ALTER of any table out of the log; "
                      "remove it, and filter on the replicas instead",
                      name));
    }
  }
  return faults;
}

}  // namespace memlease::invalidator
