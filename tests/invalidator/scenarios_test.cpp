#include "demo/scenarios.hpp"

#include <gtest/gtest.h>

namespace memlease::demo {
namespace {

struct Comparison {
  Outcome without;
  Outcome with;
};

Comparison compare(Outcome (*scenario)(Databases&, Remedy)) {
  static Databases databases;
  const Comparison result{scenario(databases, Remedy::kWithout),
                          scenario(databases, Remedy::kWith)};
  EXPECT_EQ(result.with.stale_values_left, 0);
  return result;
}

TEST(Scenario, LeasesCalmAHerd) {
  const auto [without, with] = compare(herd_on_a_hot_key);
  EXPECT_EQ(with.stale_reads, 0);
  EXPECT_LE(with.database_reads, 20);  // One for each write.
  EXPECT_GE(without.database_reads, 10 * with.database_reads);
}

TEST(Scenario, AGutterStandsInForAKilledServer) {
  const auto [without, with] = compare(killed_server);
  EXPECT_EQ(with.stale_reads, 0);
  EXPECT_GT(with.database_reads, 0);
  EXPECT_GE(without.database_reads, 10 * with.database_reads);
}

TEST(Scenario, AColdClusterWarmsFromAnother) {
  const auto [without, with] = compare(cold_cluster);
  EXPECT_EQ(with.stale_reads, 0);
  EXPECT_EQ(without.database_reads, without.reads);
  EXPECT_GE(without.database_reads, 10 * with.database_reads);
}

TEST(Scenario, TheInvalidatorSeesPlainSql) {
  const auto [without, with] = compare(write_in_plain_sql);
  EXPECT_EQ(without.stale_reads, without.reads);
  EXPECT_EQ(without.stale_values_left, 200);
  EXPECT_LT(with.stale_reads, without.stale_reads);
}

TEST(Scenario, MarkersLetAWriterReadItsWrite) {
  const auto [without, with] = compare(write_from_replica_region);
  EXPECT_EQ(with.stale_reads, 0);
  EXPECT_GT(without.stale_reads, 0);
  EXPECT_GT(without.stale_values_left, 0);
}

}  // namespace
}  // namespace memlease::demo
