#include <gmock/gmock.h>

#include "server_fixture.hpp"

namespace memlease::testing {
namespace {

using ::testing::HasSubstr;

using CacheRules = ServerTest;

TEST_F(CacheRules, ALifetimeIsExact) {
  pass(1234ms);
  set("k", "v", 1);
  pass(950ms);
  EXPECT_EQ(get("k"), value_reply("k", "v"));
  pass(50ms);
  EXPECT_EQ(get("k"), "END\r\n");
}

TEST_F(CacheRules, ALargeExptimeIsAUnixTimeEvenAfter2038) {
  EXPECT_EQ(ask("add past 0 2678400 0\r\n\r\n"), "STORED\r\n");
  EXPECT_EQ(get("past"), "END\r\n");
  set("far", "v", 4'000'000'000);
  EXPECT_EQ(ask("mg far t\r\n"), "HD t2200000000\r\n");
}

TEST_F(CacheRules, JoinsAndCountersKeepFlagsAndLifetime) {
  ask("set k 4294967295 100 1\r\n1\r\nappend k 0 0 1\r\n0\r\nprepend k 0 0 1\r\n2\r\n");
  EXPECT_EQ(ask("decr k 111\r\nmg k f t v\r\n"), "99\r\nVA 2 f4294967295 t100\r\n99\r\n");
}

TEST_F(CacheRules, IncrWrapsAndDecrStops) {
  set("k", "18446744073709551615");
  EXPECT_EQ(ask("incr k 3\r\ndecr k 5\r\n"), "2\r\n0\r\n");
}

TEST_F(CacheRules, ASetThatIsTooLargeRemovesTheOldValue) {
  set("k", "old");
  EXPECT_EQ(set("k", std::string(1 << 20, 'v')), "SERVER_ERROR object too large for cache\r\n");
  EXPECT_EQ(get("k"), "END\r\n");
}

TEST_F(CacheRules, ADelayedFlushTakesWhatWasWrittenBeforeItsTime) {
  ask("flush_all 5\r\n");
  pass(4999ms);
  set("before", "v");
  pass(1ms);
  set("after", "v");
  EXPECT_EQ(get("before after"), value_reply("after", "v"));
}

TEST_F(CacheRules, PlaceholdersAndInvalidItemsAreAbsentToClassicCommands) {
  set("invalid", "5");
  EXPECT_EQ(ask("md invalid I\r\nmg placeholder N30\r\n"), "HD\r\nHD W\r\n");
  EXPECT_EQ(ask("get invalid placeholder\r\nincr invalid 1\r\nadd placeholder 0 0 1\r\nv\r\n"),
            "END\r\nNOT_FOUND\r\nSTORED\r\n");
}

TEST_F(CacheRules, TheLastAccessStaysRightForDays) {
  set("k", "v");
  pass(100s);
  EXPECT_EQ(ask("mg k l u\r\n"), "HD l100\r\n");
  for (int hour = 0; hour < 72; ++hour) {
    pass(1h);
    rig->maintain();
  }
  EXPECT_NEAR(std::stod(ask("mg k l u\r\n").substr(4)), 72 * 3600 + 100, 1024);
}

TEST_F(CacheRules, DeletePrefixTakesOnlyThatPrefix) {
  for (const char* key : {"user:1", "user:", "user", "post:1"}) set(key, "v");
  EXPECT_EQ(ask("delete_prefix user:\r\n"), "OK\r\n");
  EXPECT_EQ(ask("mg user:1\r\nmg user:\r\nmg user\r\nmg post:1\r\n"), "EN\r\nEN\r\nHD\r\nHD\r\n");
}

TEST_F(CacheRules, APrefixDeleteSparesLaterWritesAndItsMemoryComesBackLater) {
  for (const char* key : {"user:1", "user:2", "user:3"}) set(key, "old");
  const std::string old_cas = ask("mg user:3 c\r\n").substr(4);
  ask("delete_prefix user:\r\n");
  EXPECT_EQ(rig->stat("curr_items"), 3U);
  set("user:1", "new");
  ask("ms user:3 3 E" + old_cas + "new\r\n");
  rig->maintain();
  EXPECT_EQ(rig->stat("curr_items"), 2U);
  EXPECT_EQ(ask("mg user:1 v\r\nmg user:2\r\nmg user:3\r\n"), "VA 3\r\nnew\r\nEN\r\nHD\r\n");
}

TEST_F(CacheRules, PastItsLimitAPrefixDeleteWaitsForThePurge) {
  set("last:1", "v");
  for (int i = 0; i < 4096; ++i) ASSERT_EQ(ask(fmt::format("delete_prefix {}:\r\n", i)), "OK\r\n");
  EXPECT_EQ(ask("delete_prefix last:\r\n"), "");
  rig->maintain();
  pass(10ms);
  EXPECT_EQ(peer->poll(), "OK\r\n");
  EXPECT_EQ(get("last:1"), "END\r\n");
}

TEST_F(CacheRules, HotKeysStandOutOfACrowdAndFade) {
  set("heavy", std::string(5000, 'v'));
  for (int i = 0; i < 50'000; ++i)
    get(i % 50 == 0 ? "heavy" : i % 10 == 1 ? "busy\x1b" : std::to_string(i));
  const std::string report = ask("stats hotkeys\r\n");
  EXPECT_THAT(report, HasSubstr("STAT reads_1_key busy%1B\r\n"));
  EXPECT_THAT(report, HasSubstr("STAT bytes_1_key heavy\r\n"));
  pass(11s);
  EXPECT_EQ(ask("stats hotkeys\r\n"), "END\r\n");
}

TEST_F(CacheRules, AGutterCapsEveryLifetimeFromTheValuesWrite) {
  start({.gutter_ttl = 10s});
  ask("set for-ever 0 0 1\r\n1\r\nms long 1 T500\r\n1\r\nma made N0\r\nset short 0 2 1\r\n1\r\n");
  ask("touch short 500\r\n");
  pass(9s);
  ask("touch for-ever 0\r\ngat 500 long\r\nappend long 0 0 1\r\n1\r\nincr made 1\r\n");
  EXPECT_EQ(ask("mg for-ever t\r\nmg long t\r\nmg made t\r\nmg short t\r\n"),
            "HD t1\r\nHD t1\r\nHD t1\r\nHD t1\r\n");
  pass(1s);
  EXPECT_EQ(get("for-ever long made short"), "END\r\n");
  EXPECT_THAT(ask("stats\r\n"), HasSubstr("STAT role gutter\r\n"));
}

}  // namespace
}  // namespace memlease::testing
