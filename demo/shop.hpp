#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include "demo/mysql_server.hpp"
#include "demo/region.hpp"
#include "demo/scenarios.hpp"
#include "invalidator/database.hpp"

namespace memlease::demo {

// The demo's application. It caches the rows of shop.items, each a version number that only grows,
// so it can count the reads that return an old one.
class Shop {
 public:
  static constexpr int kItems = 1000;
  static constexpr const char* kInvalidatorRules =
      "rules = [{ table = 'shop.items', keys = ['item:{id}'] }]";

  // How a miss is filled, and from where.
  struct Reader {
    Client& cache;
    invalidator::Database& local;
    invalidator::Database& primary = local;
    bool leases = true;
    std::chrono::milliseconds query_time{0};
  };

  static void create_table(MysqlServer& primary);

  explicit Shop(MysqlServer& primary);

  // Thread-safe, given a database connection for each thread.
  void read(const Reader& reader, int id);

  // Commits a new version. Reads that start after this returns are stale if they see an older one.
  void write(int id, Client& cache);
  void write_in_plain_sql(int id);

  // Reads the first `items` rows, and then starts the counts from zero.
  void warm(const Reader& reader, int items);

  // The counts, with the old versions that `region` still holds.
  Outcome outcome(Region& region) const;

 private:
  int update(int id);

  MysqlServer& primary_;
  std::vector<std::atomic<int>> versions_;
  std::atomic<int> reads_ = 0;
  std::atomic<int> database_reads_ = 0;
  std::atomic<int> stale_reads_ = 0;
};

}  // namespace memlease::demo
