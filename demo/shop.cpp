#include "demo/shop.hpp"

#include <fmt/core.h>

#include <tuple>

namespace memlease::demo {
namespace {

constexpr std::chrono::hours kTtl{1};

std::string key_of(int id) { return fmt::format("item:{}", id); }

}  // namespace

void Shop::create_table(MysqlServer& primary) {
  primary.query("CREATE DATABASE shop");
  primary.query("CREATE TABLE shop.items (id INT PRIMARY KEY, version INT NOT NULL)");
  primary.query(
      fmt::format("INSERT INTO shop.items SELECT seq, 0 FROM shop.seq_0_to_{}", kItems - 1));
}

Shop::Shop(MysqlServer& primary) : primary_(primary), versions_(kItems) {
  for (const auto& row : primary.query("SELECT id, version FROM shop.items")) {
    versions_.at(std::stoi(row[0])) = std::stoi(row[1]);
  }
}

void Shop::read(const Reader& reader, int id) {
  const Loader load = [&](Source source) -> Value {
    ++database_reads_;
    return (source == Source::kPrimary ? reader.primary : reader.local)
        .value(fmt::format("SELECT SLEEP({} / 1000), version FROM shop.items WHERE id = {}",
                           reader.query_time.count(), id));
  };
  const int newest = versions_.at(id);
  const std::string key = key_of(id);
  Value value = reader.leases ? reader.cache.get_or_fill(key, kTtl, load) : reader.cache.get(key);
  if (!value) {
    value = load(Source::kLocal);
    std::ignore = reader.cache.set(key, *value, kTtl);
  }
  ++reads_;
  if (std::stoi(*value) < newest) ++stale_reads_;
}

void Shop::write(int id, Client& cache) {
  const int version = update(id);
  std::ignore = cache.invalidate(key_of(id));  // For a server that is down, the client keeps it.
  versions_.at(id) = version;
}

void Shop::write_in_plain_sql(int id) { versions_.at(id) = update(id); }

void Shop::warm(const Reader& reader, int items) {
  for (int id = 0; id < items; ++id) read(reader, id);
  reads_ = database_reads_ = stale_reads_ = 0;
}

Outcome Shop::outcome(Region& region) const {
  Outcome outcome{reads_, database_reads_, stale_reads_};
  for (Client* cache : {&region.east(), &region.west()}) {
    for (int id = 0; id < kItems; ++id) {
      const Value value = cache->get(key_of(id));
      if (value && std::stoi(*value) != versions_.at(id)) ++outcome.stale_values_left;
    }
  }
  return outcome;
}

int Shop::update(int id) {
  const int version = versions_.at(id) + 1;
  primary_.query(fmt::format("UPDATE shop.items SET version = {} WHERE id = {}", version, id));
  return version;
}

}  // namespace memlease::demo
