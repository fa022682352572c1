// Random writes, schema changes and restarts against readers that take leases.
// MEMLEASE_SEED replays a run's choices, and MEMLEASE_OPERATIONS sets its number of rounds.

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <random>
#include <thread>

#include "fixture.hpp"
#include "memlease/client.hpp"

namespace memlease::invalidator {
namespace {

constexpr int kUsers = 30;
constexpr int kOrders = 60;
constexpr int kNames = 8;
constexpr int kWritesPerRound = 60;

constexpr const char* kRules =
    "rules = [{table = 'app.users', keys = ['user:{id}', 'name:{name}']},"
    " {table = 'app.orders', keys = ['order:{id}', 'orders-of:{user_id}:*']}]";

// A key, and the query whose rows are its value.
struct Entry {
  std::string key;
  std::string query;

  std::string load(Database& database) const {
    std::string value = "rows:";
    for (const Database::Row& row : database.query(query)) {
      for (const std::string& field : row) value += " " + field;
    }
    return value;
  }
};

std::vector<Entry> all_entries() {
  std::vector<Entry> entries;
  const auto add = [&](int count, const char* key, const char* query) {
    for (int n = 1; n <= count; ++n) {
      entries.push_back({fmt::format(fmt::runtime(key), n), fmt::format(fmt::runtime(query), n)});
    }
  };
  add(kUsers, "user:{}", "SELECT * FROM users WHERE id = {}");
  add(kNames, "name:n{}", "SELECT id, visits FROM users WHERE name = 'n{}' ORDER BY id");
  add(kOrders, "order:{}", "SELECT * FROM orders WHERE id = {}");
  add(kUsers, "orders-of:{}:1", "SELECT * FROM orders WHERE user_id = {} ORDER BY id LIMIT 1");
  add(kUsers, "orders-of:{}:2",
      "SELECT * FROM orders WHERE user_id = {} ORDER BY id LIMIT 9 OFFSET 1");
  return entries;
}

unsigned setting(const char* name, unsigned fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : fallback;
}

class Random : public InvalidatorTest {
 protected:
  int pick(int count) { return static_cast<int>(random_() % count) + 1; }

  Config client_config() const {
    Config config =
        Config::for_servers({Address::parse(east_.address()), Address::parse(south_.address())});
    config.connection.timeout = 20s;
    config.client.retry_interval = 20ms;
    config.client.max_wait = 1s;
    return config;
  }

  void read_until(const std::stop_token& stop, unsigned seed) {
    std::mt19937 random(seed);
    std::unique_ptr<Database> reader;
    for (; !stop.stop_requested(); std::this_thread::sleep_for(100us)) {
      const Entry& entry = entries_[random() % entries_.size()];
      try {
        if (!reader) reader = connect();
        client_.get_or_fill(entry.key, 1h, [&]() -> Value { return entry.load(*reader); });
      } catch (const DatabaseError&) {  // It is restarting, or a table is being replaced.
        reader.reset();
        std::this_thread::sleep_for(20ms);
      }
    }
  }

  std::string random_write() {
    const int user = pick(kUsers);
    const int other = pick(kUsers);
    const int order = pick(kOrders);
    const int name = pick(kNames);
    const std::vector<std::string> writes{
        fmt::format("INSERT INTO users (id, name) VALUES ({}, 'n{}')", user, name),
        fmt::format("INSERT INTO orders VALUES ({}, {}, {})", order, user, name),
        fmt::format("UPDATE users SET visits = visits + 1 WHERE id % 7 = {}", name),
        fmt::format("UPDATE users SET name = 'n{}' WHERE id = {}", name, user),
        fmt::format("UPDATE users SET name = NULL WHERE id = {}", user),
        fmt::format("UPDATE orders SET total = total + 1 WHERE user_id = {}", user),
        fmt::format("UPDATE orders SET user_id = {} WHERE id = {}", user, order),
        fmt::format("DELETE FROM orders WHERE id = {}", order),
        fmt::format("UPDATE users SET id = {} WHERE id = {}", other, user),
        fmt::format("DELETE FROM users WHERE id = {}", user)};
    // The last two cascade, which may clear the orders and so hide a fault. They are rarer.
    return writes[pick(pick(8) == 1 ? 10 : 8) - 1];
  }

  void write_some() {
    for (int done = 0; done < kWritesPerRound / 2; ++done, std::this_thread::sleep_for(2ms)) {
      sql("BEGIN");
      try {
        for (int left = pick(3); left > 0; --left) sql(random_write());
        sql(pick(10) == 1 ? "ROLLBACK" : "COMMIT");
      } catch (const DatabaseError& error) {  // A duplicate, or a missing parent.
        if (error.is_outage()) throw;
        sql("ROLLBACK");
      }
    }
  }

  void make_orders(const std::string& name) {
    sql(
        fmt::format("CREATE TABLE {} (id INT PRIMARY KEY, user_id INT, total DECIMAL(9, 2),"
                    " CONSTRAINT owner{} FOREIGN KEY (user_id) REFERENCES users (id)"
                    " ON DELETE {} ON UPDATE CASCADE)",
                    name, ++serial_, pick(2) == 1 ? "CASCADE" : "SET NULL"));
    if (is(Product::kPostgres)) sql("ALTER TABLE " + name + " REPLICA IDENTITY FULL");
    sql("INSERT INTO " + name + " SELECT 2 * id, id, visits FROM users");
  }

  void change_schema() {
    switch (pick(4)) {
      case 1:
        return sql("TRUNCATE orders");
      case 2:
        return sql(fmt::format("ALTER TABLE users ADD COLUMN c{0} INT DEFAULT {0}", ++serial_));
      case 3:
        return sql(fmt::format("ALTER TABLE orders {} DECIMAL(9, {})",
                               is(Product::kPostgres) ? "ALTER total TYPE" : "MODIFY total",
                               pick(3)));
      default:
        make_orders("fresh");
        sql("DROP TABLE orders");
        return sql("ALTER TABLE fresh RENAME TO orders");
    }
  }

  // Each happens amid a round's writes, and leaves everything running.
  std::vector<std::function<void()>> disruptions() {
    const auto while_stopped = [this](int signal, const std::function<void()>& event) {
      return [=, this] {
        invalidator_->process().signal(signal);
        invalidator_->process().wait();
        event();
        write_some();
        invalidator_->launch();
      };
    };
    const auto crash_database = [] {
      database().crash();
      start_database();
    };
    return {[] {},
            [this] { change_schema(); },
            [this] { change_schema(); },
            [] { restart_database(); },
            crash_database,
            [this] {
              south_.kill();
              write_some();
              south_.restart();
            },
            [this] {
              east_.process().freeze();
              write_some();
              invalidator_->process().kill();
              east_.process().thaw();
              invalidator_->launch();
            },
            while_stopped(SIGKILL, [] {}),
            while_stopped(SIGTERM, [this] { change_schema(); }),
            while_stopped(SIGKILL, [this] {
              std::filesystem::remove(invalidator_->folder().path() / "state");
            })};
  }

  // Returns how many were cached.
  int compare_cached_values() {
    const std::unique_ptr<Database> reader = connect();
    int cached = 0;
    for (const Entry& entry : entries_) {
      const Value value = client_.get(entry.key);
      if (!value) continue;
      ++cached;
      EXPECT_EQ(*value, entry.load(*reader)) << entry.key;
    }
    return cached;
  }

  const unsigned seed_ = setting("MEMLEASE_SEED", 1);
  std::mt19937 random_{seed_};
  const std::vector<Entry> entries_ = all_entries();
  testing::Daemon south_;
  Client client_{client_config(), [](std::string_view) {}};
  int serial_ = 0;
};

TEST_F(Random, EveryCachedValueEqualsItsRow) {
  add_users(kUsers / 2);
  make_orders("orders");
  invalidator_.emplace(
      database(),
      fmt::format("[clusters.main]\nservers = ['{}', '{}']\n[client]\nretry_interval_ms = 50",
                  east_.address(), south_.address()),
      kRules);
  invalidator_->start();
  const std::jthread first([this](const std::stop_token& stop) { read_until(stop, seed_); });
  const std::jthread second([this](const std::stop_token& stop) { read_until(stop, ~seed_); });

  std::vector<std::function<void()>> events = disruptions();
  const unsigned rounds = setting("MEMLEASE_OPERATIONS", events.size());
  std::size_t compared = 0;
  for (unsigned round = 0; round < rounds && !HasFailure(); ++round) {
    SCOPED_TRACE(fmt::format("MEMLEASE_SEED={}, round {}", seed_, round));
    if (round % events.size() == 0) std::ranges::shuffle(events, random_);
    write_some();
    events[round % events.size()]();
    write_some();
    invalidator_->catch_up();
    compared += compare_cached_values();
  }
  EXPECT_GT(compared, rounds * entries_.size() / 4) << "the readers cached too little to tell";
}

}  // namespace
}  // namespace memlease::invalidator
