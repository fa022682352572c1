// get_or_fill and invalidate, with every server up.

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "helpers.hpp"

namespace memlease::testing {
namespace {

void run_in_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads(count);
  for (int i = 0; i < count; ++i) threads[i] = std::jthread(work, i);
}

class Leases : public ::testing::Test {
 protected:
  bool waiters_reach(long count) const {
    return eventually([&] {
      return stat_of(first_, "curr_lease_waiters") + stat_of(second_, "curr_lease_waiters") ==
             count;
    });
  }

  // No lease times out here, so a test that leaves one open fails rather than passing late.
  Daemon first_{{"--lease-timeout", "600"}};
  Daemon second_{{"--lease-timeout", "600"}};
  Config config_ = config_for(first_, second_);
  Client client_{config_};
};

TEST_F(Leases, FillsOnceUntilInvalidated) {
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning("one")), "one");
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning("two")), "one");
  EXPECT_TRUE(client_.invalidate("k").ok());
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning("")), "");
  EXPECT_EQ(client_.get("k"), "");
  EXPECT_THROW(client_.get_or_fill("k", -1s, returning("")), std::invalid_argument);
}

TEST_F(Leases, AHerdLoadsOnce) {
  constexpr int kReaders = 16;
  std::atomic<int> loads = 0;
  const auto loader = [&] {
    ++loads;
    EXPECT_TRUE(waiters_reach(kReaders - 1));
    return "row";
  };
  run_in_threads(kReaders, [&](int) { EXPECT_EQ(client_.get_or_fill("k", 1h, loader), "row"); });
  EXPECT_EQ(loads, 1);
}

TEST_F(Leases, AFillThatAWriteOvertookIsNotKept) {
  client_.get_or_fill("k", 1h, [&] {
    EXPECT_TRUE(client_.invalidate("k").ok());
    return "old";
  });
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning("new")), "new");
}

TEST_F(Leases, ALoaderThatThrowsPassesItsLeaseOn) {
  std::future<Value> waiter;
  const auto failing = [&]() -> Value {
    waiter = std::async([&] { return client_.get_or_fill("k", 1h, returning("row")); });
    EXPECT_TRUE(waiters_reach(1));
    throw std::runtime_error("database down");
  };
  EXPECT_THROW(client_.get_or_fill("k", 1h, failing), std::runtime_error);
  EXPECT_EQ(waiter.get(), "row");
  EXPECT_EQ(client_.get("k"), "row");
}

TEST_F(Leases, ALoaderThatMiscountsGivesEveryLeaseBack) {
  const auto too_few = [](const auto& /*keys*/, Source) { return std::vector<Value>(1); };
  EXPECT_THROW(client_.get_or_fill(numbered_keys(50), 1h, too_few), std::length_error);
  EXPECT_EQ(stat_of(first_, "curr_leases") + stat_of(second_, "curr_leases"), 0);
  EXPECT_EQ(stat_of(first_, "curr_items") + stat_of(second_, "curr_items"), 0);
}

TEST_F(Leases, AMissingRowIsCachedAsAbsent) {
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning(std::nullopt)), std::nullopt);
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning("row")), std::nullopt);
  EXPECT_EQ(client_.get("k"), std::nullopt);

  config_.client.absent_ttl = 0s;
  EXPECT_EQ(Client(config_).get_or_fill("other", 1h, returning(std::nullopt)), std::nullopt);
  EXPECT_EQ(stat_of(first_, "curr_leases") + stat_of(second_, "curr_leases"), 0);
  EXPECT_EQ(client_.get_or_fill("other", 1h, returning("row")), "row");
}

TEST_F(Leases, AValueTooLargeToCacheIsStillReturned) {
  const std::string large(3'000'000, 'x');
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning(large)), large);
  EXPECT_EQ(client_.get_or_fill("k", 1h, returning("small")), "small");
  EXPECT_EQ(client_.get("k"), "small");
}

TEST_F(Leases, AReaderTiredOfWaitingLoadsButDoesNotFill) {
  config_.client.max_wait = 30ms;
  client_.get_or_fill("k", 1h, [&] {
    EXPECT_EQ(Client(config_).get_or_fill("k", 1h, returning("impatient")), "impatient");
    EXPECT_EQ(client_.get("k"), std::nullopt);
    return "holder";
  });
  EXPECT_EQ(client_.get("k"), "holder");
}

TEST_F(Leases, ABatchLoadsItsMissesTogetherAndOnceEach) {
  std::vector<std::string> keys = numbered_keys(1500, std::string(200, 'k'));
  const std::vector<std::string> missing(keys.begin() + 100, keys.end());
  client_.get_or_fill(std::span(keys).first(100), 1h, echo_keys);
  keys.insert(keys.end(), {keys[0], keys[700], keys[700]});

  std::vector<std::vector<std::string>> calls;
  const auto loader = [&](const std::vector<std::string>& asked, Source) {
    return echo_keys(calls.emplace_back(asked));
  };
  EXPECT_EQ(client_.get_or_fill(keys, 1h, loader), echo_keys(keys));
  EXPECT_THAT(calls, ElementsAre(missing));
  EXPECT_EQ(client_.get(keys), echo_keys(keys));
}

TEST_F(Leases, ABatchFillsWhatItHoldsBeforeItWaits) {
  const std::vector<std::string> keys = {key_on(config_, first_), key_on(config_, second_)};
  std::future<std::vector<Value>> batch;
  client_.get_or_fill(keys[0], 1h, [&] {
    batch = std::async([&] { return client_.get_or_fill(keys, 1h, echo_keys); });
    EXPECT_TRUE(waiters_reach(1));
    EXPECT_EQ(held_by(second_, keys[1]), keys[1]);
    return "holder";
  });
  EXPECT_THAT(batch.get(), ElementsAre("holder", keys[1]));
}

TEST_F(Leases, NoReadIsOlderThanAnInvalidationThatCameBeforeIt) {
  constexpr int kKeys = 6;
  const std::vector<std::string> keys = numbered_keys(kKeys, "");
  std::array<std::atomic<int>, kKeys> committed{};
  std::array<std::atomic<int>, kKeys> invalidated{};
  const auto loader = [&](const std::vector<std::string>& asked, Source) {
    std::vector<Value> rows;
    rows.reserve(asked.size());
    for (const auto& key : asked) rows.emplace_back(std::to_string(committed.at(std::stoi(key))));
    std::this_thread::sleep_for(200us);
    return rows;
  };
  run_in_threads(kKeys, [&](int own) {
    for (int round = 1; round <= 200; ++round) {
      committed[own] = round;
      ASSERT_TRUE(client_.invalidate(keys[own]).ok());
      invalidated[own] = round;
      const std::vector<int> least(invalidated.begin(), invalidated.end());
      const std::vector<Value> rows = client_.get_or_fill(keys, 1h, loader);
      for (int i = 0; i < kKeys; ++i) ASSERT_GE(std::stoi(rows[i].value()), least[i]);
    }
  });
}

TEST_F(Leases, WritesReachEveryClusterAndReadsOnlyOurs) {
  config_.clusters = {{"a", {server_of(first_)}}, {"b", {server_of(second_)}}};
  config_.client.cluster = "b";
  Client client(config_);
  client.get_or_fill("k", 1h, returning("filled"));
  EXPECT_EQ(held_by(first_, "k"), std::nullopt);
  EXPECT_EQ(held_by(second_, "k"), "filled");
  EXPECT_TRUE(client.set("k", "set", 1h).ok());
  EXPECT_EQ(held_by(first_, "k"), "set");
  EXPECT_TRUE(client.invalidate("k").ok());
  EXPECT_EQ(stat_of(first_, "curr_items") + stat_of(second_, "curr_items"), 0);
}

}  // namespace
}  // namespace memlease::testing
