#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "demo/invalidator_process.hpp"
#include "demo/mariadb.hpp"
#include "support/daemon.hpp"

namespace memlease::invalidator {

using Keys = std::set<std::string>;

// The invalidator between a real MariaDB and two clusters of one server: east runs memleased, and
// west runs memcached. Each test gets a new database `app`, with the table users (id, name).
class InvalidatorTest : public ::testing::Test {
 protected:
  static constexpr const char* kUserRules =
      "rules = [{table = 'app.users', keys = ['user:{id}', 'name:{name}']}]";

  void SetUp() override;
  void TearDown() override;

  static demo::MariaDb& database();
  static void sql(const std::string& statement) { database().query(statement); }
  static void restart_database(const std::vector<std::string>& flags = {});

  void configure(const std::string& settings = kUserRules);
  void start(const std::string& settings = kUserRules);

  // Runs the invalidator, which must refuse to start, and returns its log.
  std::string refusal(const std::string& settings = kUserRules);

  // Stores the keys in both clusters.
  void cache(const Keys& keys);

  // Those of the keys ever given to cache() that the server holds now.
  Keys held_by(const testing::Daemon& server) const;

  // What east holds once the invalidator has caught up.
  Keys survivors();

  std::string metrics_page() const;
  double metric(const std::string& name_and_labels) const;  // Without the common prefix.
  double metric(const std::string& name, const testing::Daemon& server) const;

  testing::Daemon east_;
  testing::Daemon west_{{}, "memcached"};
  std::string client_options_;
  std::optional<demo::InvalidatorProcess> invalidator_;

 private:
  Keys cached_;
};

}  // namespace memlease::invalidator
