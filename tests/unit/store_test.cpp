#include <random>

#include "server_fixture.hpp"

namespace memlease::testing {
namespace {

constexpr std::size_t kMemory = 8 << 20;

class ItemMemory : public ServerTest {
 protected:
  ItemMemory() { start({.memory_limit = kMemory}); }

  void write(std::string_view prefix, std::size_t count, std::size_t size, int exptime = 0) {
    const std::string value(size, 'v');
    for (std::size_t i = 0; i < count; ++i) set(fmt::format("{}{}", prefix, i), value, exptime);
  }
  std::size_t count_hits(std::string_view prefix, std::size_t count) {
    std::size_t hits = 0;
    for (std::size_t i = 0; i < count; ++i)
      hits += ask(fmt::format("mg {}{}\r\n", prefix, i)) == "HD\r\n" ? 1 : 0;
    return hits;
  }
};

TEST_F(ItemMemory, TheIndexGrowsWithoutLosingAnything) {
  write("k", 200'000, 1);
  EXPECT_EQ(count_hits("k", 200'000), 200'000U);
}

TEST_F(ItemMemory, TheOldestGoFirstAndTheLimitHolds) {
  write("old", 10'000, 200);
  write("middle", 40'000, 200);
  write("new", 10'000, 200);
  EXPECT_EQ(count_hits("old", 10'000), 0U);
  EXPECT_EQ(count_hits("new", 10'000), 10'000U);
  EXPECT_LE(rig->stat("total_malloced") + rig->stat("hash_bytes"), kMemory);
  EXPECT_GT(rig->stat("bytes"), kMemory * 9 / 10);
}

TEST_F(ItemMemory, AScanDoesNotFlushTheWorkingSet) {
  write("hot", 15'000, 200);
  count_hits("hot", 15'000);
  write("scan", 200'000, 200);
  EXPECT_EQ(count_hits("hot", 15'000), 15'000U);
}

TEST_F(ItemMemory, OverwritesOfAnySizeEvictNothingWhileTheDataFits) {
  std::mt19937 random(1);
  for (int i = 0; i < 50'000; ++i)
    set(std::to_string(random() % 2500), std::string(random() % 4000, 'v'));
  EXPECT_EQ(rig->stat("evictions"), 0U);
  EXPECT_EQ(rig->stat("curr_items"), 2500U);
}

TEST_F(ItemMemory, ExpiredItemsGiveWayBeforeLiveOnes) {
  const std::string value(200, 'v');
  for (int i = 0; i < 30'000; ++i) set(fmt::format("mixed{}", i), value, i % 5 == 0 ? 1 : 3600);
  pass(1s);
  write("new", 6000, 200);
  EXPECT_EQ(rig->stat("evictions"), 0U);
}

TEST_F(ItemMemory, TheSweepFreesWhatNobodyReads) {
  write("short", 5000, 100, 1);
  write("long", 10, 100, 100);
  pass(2s);
  rig->maintain();
  EXPECT_EQ(rig->stat("curr_items"), 10U);
}

TEST_F(ItemMemory, TheSweepFollowsAnOverwriteThatShortensALifetime) {
  write("k", 5000, 100, 100);
  write("k", 5000, 100, 1);
  pass(2s);
  rig->maintain();
  EXPECT_EQ(rig->stat("curr_items"), 0U);
}

TEST_F(ItemMemory, MemoryFollowsAShiftInSizes) {
  write("large", 900, 10'000);
  const auto fresh = static_cast<double>(rig->stat("bytes"));
  start({.memory_limit = kMemory});
  write("small", 100'000, 100);
  write("large", 900, 10'000);
  EXPECT_GT(static_cast<double>(rig->stat("bytes")), 0.96 * fresh);
}

TEST_F(ItemMemory, WithEvictionOffNothingIsLostAndDeletesMakeRoom) {
  start({.memory_limit = 2 << 20, .may_evict = false});
  const std::string value(300, 'v');
  std::size_t stored = 0;
  while (set(fmt::format("k{}", stored), value) == "STORED\r\n") ++stored;
  EXPECT_EQ(count_hits("k", stored), stored);
  ask("delete k17\r\n");
  EXPECT_EQ(set("k17", value), "STORED\r\n");
}

TEST_F(ItemMemory, TheLimitShrinksAndGrows) {
  start({.memory_limit = 2 * kMemory});
  write("k", 80'000, 200);
  ask("cache_memlimit 8\r\n");
  rig->maintain();
  EXPECT_LE(rig->stat("total_malloced") + rig->stat("hash_bytes"), kMemory);
  ask("cache_memlimit 32\r\n");
  write("more", 100'000, 200);
  EXPECT_EQ(count_hits("more", 100'000), 100'000U);
}

TEST_F(ItemMemory, AValueBeingSentSurvivesItsOverwriteAndEviction) {
  const std::string value(300'000, 'p');
  set("k", value);
  Output unsent;
  Peer reader(*rig);
  reader.session().run("get k\r\n", unsent, {});
  set("k", "replaced");
  write("flood", 200, 100'000);
  EXPECT_EQ(unsent.take_string(), value_reply("k", value));
}

TEST_F(ItemMemory, RepeatedAppendsDoNotCopyTheWholeValue) {
  set("k", "");
  std::string expected;
  for (int i = 0; i < 20'000; ++i) {
    const std::string piece = fmt::format("{:040}", i);
    ask(fmt::format("append k 0 0 40\r\n{}\r\n", piece));
    expected += piece;
  }
  EXPECT_EQ(get("k"), value_reply("k", expected));
  EXPECT_LT(rig->stat("compacted_bytes"), 20 * expected.size());
}

}  // namespace
}  // namespace memlease::testing
