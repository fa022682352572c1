#include <fmt/core.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "invalidator/postgres/postgres_checks.hpp"

namespace memlease::invalidator {
namespace {

using Weight = Fault::Weight;

constexpr int kOldestVersion = 14;
constexpr int kOldestStandby = 16;

// Whether synchronous_standby_names, such as `ANY 1 (a, "b")`, takes in that application.
bool counts_as_standby(const std::string& standby_names, const std::string& application) {
  std::vector<std::string> names;
  boost::split(names, ascii_lower(standby_names), boost::is_any_of(" \t\n,()\""));
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == "*" || (!name.empty() && name == ascii_lower(application));
  });
}

}  // namespace

Faults check_postgres_server(PostgresDatabase& database, const PostgresSettings& settings,
                             const Tables& mapped) {
  if (database.major_version() < kOldestVersion) {
    return {{Weight::kFatal, fmt::format("PostgreSQL {} or later is needed", kOldestVersion)}};
  }
  const Database::Row row = database
                                .query(fmt::format(R"(
    SELECT current_setting('wal_level'), pg_is_in_recovery(),
      current_setting('synchronous_standby_names'), current_setting('application_name'),
      quote_ident(rolname),
      rolsuper OR rolreplication OR EXISTS (
        SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'member')),
      (SELECT coalesce(plugin = 'pgoutput' AND database = current_database(), false)
       FROM pg_replication_slots WHERE slot_name = {}),
      current_setting('max_replication_slots')::int, (SELECT count(*) FROM pg_replication_slots)
    FROM pg_roles WHERE rolname = session_user)",
                                                   database.quote(settings.slot)))
                                .at(0);
  const auto& [wal_level, is_standby, standby_names, application, role, may_replicate, slot_is_ours,
               max_slots, slots] =
      std::tie(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8]);

  Faults faults;
  if (wal_level != "logical") {
    faults.push_back({Weight::kBlind,
                      "the server's wal_level is " + wal_level +
                          "; run this, and restart it: ALTER SYSTEM SET wal_level = logical;",
                      mapped});
  }
  if (is_standby == "t" && database.major_version() < kOldestStandby) {
    faults.push_back({Weight::kFatal, "the server is a standby, which needs PostgreSQL 16"});
  }
  if (is_standby != "t" && counts_as_standby(standby_names, application)) {
    faults.push_back({Weight::kFatal,
                      "the server's synchronous_standby_names would take the invalidator for a "
                      "synchronous standby; name the real ones: ALTER SYSTEM SET "
                      "synchronous_standby_names = '<their names>'; SELECT pg_reload_conf();"});
  }
  if (may_replicate != "t") {
    faults.push_back(
        {Weight::kError,
         fmt::format("the role may not replicate; run: ALTER ROLE {} REPLICATION;", role)});
  }
  if (slot_is_ours == "f") {
    faults.push_back({Weight::kError, "the slot " + settings.slot +
                                          " has another use; set another slot in [invalidator]"});
  } else if (slot_is_ours.empty() && std::stoi(slots) >= std::stoi(max_slots)) {
    faults.push_back(
        {Weight::kError, fmt::format("the server has no room for a slot; run this, and restart it: "
                                     "ALTER SYSTEM SET max_replication_slots = {};",
                                     std::stoi(slots) + 1)});
  }
  return faults;
}

}  // namespace memlease::invalidator
