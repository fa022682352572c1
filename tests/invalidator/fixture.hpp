#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "demo/database_server.hpp"
#include "demo/invalidator_process.hpp"
#include "support/daemon.hpp"

namespace memlease::invalidator {

using namespace std::chrono_literals;
using namespace std::string_literals;
using demo::Product;
using ::testing::AllOf;
using testing::eventually;
using ::testing::HasSubstr;
using ::testing::Not;
using Keys = std::set<std::string>;

// The invalidator between a real database and two clusters of one server: east runs memleased, and
// west runs memcached. Each test gets a new schema `app`, with the table users (id, name, visits).
class InvalidatorTest : public ::testing::Test {
 public:
  static inline Product product;

 protected:
  static constexpr const char* kUserRules =
      "rules = [{table = 'app.users', keys = ['user:{id}', 'name:{name}']}]";

  void SetUp() override;
  void TearDown() override;

  static bool is(Product other) { return product == other; }
  static demo::DatabaseServer& database();
  static void sql(const std::string& statement) { database().query(statement); }

  // With `app` as its default schema.
  static std::unique_ptr<Database> connect();

  // Unless `flags` are empty, the next test gets the server restarted again.
  static void restart_database(const std::vector<std::string>& flags = {});
  static void start_database(const std::vector<std::string>& flags = {});

  // For a test that leaves the server unfit for others.
  static void discard_database_afterwards();

  // Adds the users with ids from 1 to `count`.
  static void add_users(int count);

  // Lets a new replica start from the server's present state, with `app` and `users` in its log.
  static std::unique_ptr<demo::DatabaseServer> make_replica();

  void configure(const std::string& settings = kUserRules);
  void start(const std::string& settings = kUserRules);

  // Runs the invalidator, which must refuse to start, and returns its log.
  std::string refusal(const std::string& settings = kUserRules);

  // Waits for the invalidator to end by itself, and returns its exit code.
  int exit_code();

  // Waits until /healthz fails with that text, or the log has it.
  bool turns_unhealthy(const std::string& text) const;
  bool logs(const std::string& text) const;

  // Stores the keys in both clusters.
  void cache(const Keys& keys);

  // Those of the keys ever given to cache() that the server holds now.
  Keys held_by(const testing::Daemon& server) const;

  // What both hold once the invalidator has caught up.
  Keys survivors();

  // Caches the keys, runs the statement, and returns the survivors among those keys.
  Keys left_after(const std::string& statement, const Keys& keys);

  double metric(const std::string& name) const { return invalidator_->metric(name); }
  double metric(const std::string& name, const testing::Daemon& server) const;
  double clearings(const std::string& cause) const;

  testing::Daemon east_;
  testing::Daemon west_{{}, "memcached"};
  std::string client_options_;
  std::optional<demo::InvalidatorProcess> invalidator_;

 private:
  static void make_schema();

  Keys cached_;
};

}  // namespace memlease::invalidator
