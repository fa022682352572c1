// The lease rules with no store, no engine and no protocol.

#include <gtest/gtest.h>

#include <random>

#include "command/result.hpp"
#include "leases/auto_patterns.hpp"
#include "leases/wait.hpp"

namespace memlease {
namespace {

using namespace std::chrono_literals;

class LeasesAlone : public ::testing::Test, public Waker {
 protected:
  KeyLeases key(std::uint64_t number = 0) {
    name = std::to_string(number) + std::string(200, 'k');
    return leases.lock(name, number, clock.now());
  }
  std::unique_ptr<Wait> wait_for(std::uint64_t number) {
    auto wait = Wait::begin(leases, 1, clock, *this, clock.now(), clock.now() + 5s);
    KeyLeases held = key(number);
    wait->join(held, 0, false);
    return wait;
  }
  void wake() override { ++wakes; }

  ManualClock clock;
  Budget heap;
  PrefixDeletes prefixes{0, 1};
  Leases leases{{.memory_limit = 1 << 20, .shard_count = 4}, prefixes, heap};
  std::string name;
  int wakes = 0;
};

TEST_F(LeasesAlone, AVoidedFillAnswersTheEarlierWaiterAndNotTheLater) {
  const std::uint64_t first = key().acquire();
  const auto granted = wait_for(0);
  const auto early = wait_for(0);
  key().note_write({Write::kChange}, std::nullopt);
  const auto late = wait_for(0);
  key().note_write({Write::kRefusedFill, first}, Offer{Value("old")});

  EXPECT_EQ(wakes, 2);
  EXPECT_EQ(late->poll(clock.now()), Pause(5s));
  ASSERT_EQ(granted->poll(clock.now()), kDone);
  EXPECT_GT(granted->take_next().token, kHotMissToken);
  ASSERT_EQ(early->poll(clock.now()), kDone);
  EXPECT_EQ(early->take_next().value->offer().value.bytes, "old");
}

TEST_F(LeasesAlone, WaitersNeverCrowdOutNewLeasesOrPassTheBudget) {
  std::vector<std::unique_ptr<Wait>> waits;
  for (std::uint64_t number = 0; number < 10'000; ++number) {
    ASSERT_GT(key(number).acquire(), kHotMissToken);
    waits.push_back(wait_for(number));
  }
  EXPECT_GT(leases.counts().waiters, 500U);
  EXPECT_LT(heap.used(), 2U << 20);
  waits.clear();
  clock.advance(10s);
  for (std::size_t shard = 0; shard < 4; ++shard) leases.settle(shard, clock.now());
  EXPECT_LT(heap.used(), 10'000U);
}

TEST_F(LeasesAlone, AHoldOffTakesUnder40BytesAndGivesThemBack) {
  constexpr std::uint64_t kCount = 16'000;
  for (std::uint64_t number = 0; number < kCount; ++number) ASSERT_TRUE(key(number).hold_off(1s));
  EXPECT_LT(heap.used(), 40 * kCount);
  EXPECT_TRUE(key(7).held_off());
  EXPECT_FALSE(key(kCount).held_off());
  for (std::size_t shard = 0; shard < 4; ++shard) leases.settle(shard, 1s);
  EXPECT_LT(heap.used(), 10'000U);
}

TEST(PrefixDeletes, CoverExactlyTheKeysThatStartWithThem) {
  std::mt19937 random(1);
  const auto word = [&](std::size_t longest) {
    std::string text(1 + random() % longest, 'a');
    for (char& letter : text) letter = random() % 16 == 0 ? 'b' : 'a';
    return text;
  };
  for (int round = 0; round < 200; ++round) {
    PrefixDeletes deletes(0, random());
    std::vector<std::string> prefixes(5);
    for (std::string& prefix : prefixes)
      ASSERT_TRUE(deletes.add(prefix = word(round % 2 == 0 ? 20 : 250)));
    for (int i = 0; i < 200; ++i) {
      const std::string key = (i % 2 == 0 ? prefixes[i % 5] + word(4) : word(250)).substr(0, 250);
      const bool covered =
          std::ranges::any_of(prefixes, [&](auto& text) { return key.starts_with(text); });
      ASSERT_EQ(deletes.covers(key, 1), covered) << key;
      ASSERT_FALSE(deletes.covers(key, deletes.floor() + 1));
    }
  }
}

TEST(PrefixDeletes, AWriteThatMissedOneMustStartAgain) {
  PrefixDeletes deletes(0, 1);
  const std::uint64_t floor = deletes.floor();
  EXPECT_TRUE(deletes.claim(floor + 1, floor));
  ASSERT_TRUE(deletes.add("k"));
  EXPECT_TRUE(deletes.covers("key", floor + 1));
  EXPECT_FALSE(deletes.claim(floor + 2, floor));
}

TEST(AutoPatterns, MatchFromTheStartWithStarsForAnyBytes) {
  EXPECT_TRUE(AutoPatterns::matches("", "any"));
  EXPECT_TRUE(AutoPatterns::matches("*product:", ":1:product:7"));
  EXPECT_TRUE(AutoPatterns::matches(":*:product:*:price", ":12:product:7:price:eur"));
  EXPECT_FALSE(AutoPatterns::matches("product:", ":1:product:7"));
  EXPECT_FALSE(AutoPatterns::matches("a*ab", "ab"));
  EXPECT_FALSE(AutoPatterns::matches("a?", "ab"));
}

}  // namespace
}  // namespace memlease
