#include "demo/scenarios.hpp"

#include <deque>
#include <future>
#include <thread>

#include "demo/invalidator_process.hpp"
#include "demo/region.hpp"
#include "demo/shop.hpp"

namespace memlease::demo {
namespace {

using namespace std::chrono_literals;
using Database = invalidator::MysqlDatabase;
using std::this_thread::sleep_for;

constexpr auto kReplicaDelay = 2s;

}  // namespace

Databases::Databases() {
  Shop::create_table(primary);
  replica.replicate(primary, kReplicaDelay);
}

// Writes come in pairs, so that the second lands while the first one's readers are still loading.
Outcome herd_on_a_hot_key(Databases& databases, Remedy leases) {
  constexpr int kReaders = 100;
  constexpr int kPairsOfWrites = 10;
  constexpr int kHotItem = 0;
  Region region;
  Shop shop(databases.primary);
  std::deque<Database> connections;
  for (int i = 0; i < kReaders; ++i) connections.emplace_back(databases.primary.root_login());
  shop.warm({region.east(), connections.front()}, 1);

  const auto end = std::chrono::steady_clock::now() + (kPairsOfWrites + 1) * 200ms;
  std::vector<std::future<void>> readers;
  readers.reserve(kReaders);
  for (Database& connection : connections) {
    const Shop::Reader reader{.cache = region.east(),
                              .local = connection,
                              .leases = leases == Remedy::kWith,
                              .query_time = 50ms};
    readers.push_back(std::async(std::launch::async, [&shop, reader, end] {
      for (; std::chrono::steady_clock::now() < end; sleep_for(10ms)) shop.read(reader, kHotItem);
    }));
  }
  for (int pair = 0; pair < kPairsOfWrites; ++pair) {
    sleep_for(175ms);
    shop.write(kHotItem, region.east());
    sleep_for(25ms);
    shop.write(kHotItem, region.east());
  }
  for (std::future<void>& reader : readers) reader.get();
  return shop.outcome(region);
}

Outcome killed_server(Databases& databases, Remedy gutter) {
  constexpr int kItems = 200;
  constexpr int kRounds = 30;
  Region region({.gutter = gutter == Remedy::kWith});
  Shop shop(databases.primary);
  Database database(databases.primary.root_login());
  const Shop::Reader reader{region.east(), database};
  shop.warm(reader, kItems);

  region.east_server().kill();
  for (int round = 0; round < kRounds; ++round) {
    for (int id = 0; id < kItems; ++id) shop.read(reader, id);
    shop.write(round, region.east());
  }
  return shop.outcome(region);
}

Outcome cold_cluster(Databases& databases, Remedy warm_up) {
  constexpr int kReadsPerWrite = 50;
  Region region({.warm_up = warm_up == Remedy::kWith});
  Shop shop(databases.primary);
  Database database(databases.primary.root_login());
  shop.warm({region.west(), database}, Shop::kItems);

  for (int id = 0; id < Shop::kItems; ++id) {
    if (id % kReadsPerWrite == 0) shop.write(id, region.west());
    shop.read({region.east(), database}, id);
  }
  return shop.outcome(region);
}

// Each write is followed at once by reads of its row and of the nine written before it.
Outcome write_in_plain_sql(Databases& databases, Remedy invalidator) {
  constexpr int kItems = 100;
  Region region;
  InvalidatorProcess process(databases.primary, region.pool_file(), Shop::kInvalidatorRules);
  if (invalidator == Remedy::kWith) process.start();
  Shop shop(databases.primary);
  Database database(databases.primary.root_login());
  const std::array<Shop::Reader, 2> readers{{{region.east(), database}, {region.west(), database}}};
  for (const Shop::Reader& reader : readers) shop.warm(reader, kItems);

  for (int id = 0; id < kItems; ++id, sleep_for(5ms)) {
    shop.write_in_plain_sql(id);
    for (int recent = id; recent >= 0 && recent > id - 10; --recent) {
      for (const Shop::Reader& reader : readers) shop.read(reader, recent);
    }
  }
  if (invalidator == Remedy::kWith) process.catch_up();
  return shop.outcome(region);
}

// The writer reads each row back at once, and again when the replica has it.
Outcome write_from_replica_region(Databases& databases, Remedy markers_and_invalidator) {
  constexpr int kItems = 100;
  const bool with = markers_and_invalidator == Remedy::kWith;
  databases.replica.catch_up_with(databases.primary);
  Region region({.markers = with});
  InvalidatorProcess process(databases.replica, region.pool_file(), Shop::kInvalidatorRules);
  if (with) process.start();
  Shop shop(databases.primary);
  Database replica(databases.replica.root_login());
  Database primary(databases.primary.root_login());
  const Shop::Reader reader{region.east(), replica, primary};
  shop.warm(reader, kItems);

  for (int id = 0; id < kItems; ++id) {
    shop.write(id, region.east());
    shop.read(reader, id);
  }
  databases.replica.catch_up_with(databases.primary);
  if (with) process.catch_up();
  for (int id = 0; id < kItems; ++id) shop.read(reader, id);
  return shop.outcome(region);
}

}  // namespace memlease::demo
