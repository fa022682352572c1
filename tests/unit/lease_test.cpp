#include <gmock/gmock.h>

#include <deque>

#include "base/words.hpp"
#include "server_fixture.hpp"

namespace memlease::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::string_view kHotMiss = "LVALUE k 1 0 0\r\n\r\nEND\r\n";
constexpr std::string_view kStored = "STORED\r\n";
constexpr std::string_view kNotStored = "NOT_STORED\r\n";

// 0 if the reply does not start with a lease.
std::uint64_t token_in(std::string_view reply) {
  const std::vector<std::string_view> words = Words(reply).all();
  std::uint64_t token = 0;
  return words.size() > 2 && words[0] == "LVALUE" && parse_number(words[2], token) ? token : 0;
}

class LeaseCommands : public ServerTest {
 protected:
  std::uint64_t grant(std::string_view key = "k") {
    const std::uint64_t token = token_in(ask(fmt::format("lease-get {}\r\n", key)));
    EXPECT_GT(token, kHotMissToken);
    return token;
  }
  std::string fill(std::uint64_t token, std::string_view value = "v", int exptime = 0,
                   std::string_view key = "k") {
    return ask(
        fmt::format("lease-set {} {} 0 {} {}\r\n{}\r\n", key, token, exptime, value.size(), value));
  }
  Peer& waiter(std::string_view request = "lease-wait 5000 k\r\n") {
    Peer& added = others.emplace_back(*rig);
    EXPECT_EQ(added.ask(request), "");
    return added;
  }

  std::deque<Peer> others;
};

TEST_F(LeaseCommands, APresentItemIsAValue) {
  set("k", "v");
  EXPECT_EQ(ask("lease-get k\r\n"), value_reply("k", "v"));
}

TEST_F(LeaseCommands, APlaceholderOrAnInvalidItemIsAMiss) {
  set("invalid", "v");
  ask("md invalid I\r\nmg placeholder N30\r\n");
  EXPECT_EQ(fill(grant("invalid"), "v", 0, "invalid"), kStored);
  EXPECT_EQ(fill(grant("placeholder"), "v", 0, "placeholder"), kStored);
}

TEST_F(LeaseCommands, TheFirstMissIsAGrantAndTheNextIsHot) {
  EXPECT_LT(grant(), 0x7aceb00cULL << 32);
  EXPECT_EQ(ask("lease-get k\r\n"), kHotMiss);
}

TEST_F(LeaseCommands, AtMostMaxFillsAreOpen) {
  const std::uint64_t first = grant();
  ask("delete k\r\n");
  EXPECT_NE(grant(), first);
  ask("delete k\r\n");
  EXPECT_EQ(ask("lease-get k\r\n"), kHotMiss);
  EXPECT_EQ(fill(first), kNotStored);
  grant();
}

TEST_F(LeaseCommands, TheCurrentTokenStoresOnceFromAnyConnection) {
  const std::uint64_t token = token_in(Peer(*rig).ask("lease-get k\r\n"));
  EXPECT_EQ(fill(token), kStored);
  EXPECT_EQ(fill(token, "again"), kNotStored);
  EXPECT_EQ(get("k"), value_reply("k", "v"));
  EXPECT_EQ(rig->stat("curr_leases"), 0U);
}

TEST_F(LeaseCommands, AnyOtherTokenChangesNothing) {
  const std::uint64_t token = grant();
  for (const std::uint64_t other : {kHotMissToken, token + 1, grant("other")})
    EXPECT_EQ(fill(other), kNotStored);
  EXPECT_EQ(fill(token), kStored);
}

TEST_F(LeaseCommands, ATokenTimesOut) {
  const std::uint64_t token = grant();
  pass(10s);
  EXPECT_EQ(fill(token), kNotStored);
  EXPECT_EQ(rig->stat("lease_timeouts"), 1U);
  grant();
}

TEST_F(LeaseCommands, ATokenFromAnotherProcessIsRefused) {
  const std::uint64_t token = grant();
  start({.seed = 1});
  grant();
  EXPECT_EQ(fill(token), kNotStored);
}

TEST_F(LeaseCommands, APastExptimeGivesTheLeaseBack) {
  const std::uint64_t token = grant();
  Peer& next = waiter();
  EXPECT_EQ(fill(token, "unseen", -1), kStored);
  const std::uint64_t passed_on = token_in(next.poll());
  ask("delete k\r\n");
  EXPECT_EQ(fill(passed_on, "unseen", -1), kNotStored);
  EXPECT_EQ(rig->stat("curr_leases") + rig->stat("curr_items"), 0U);
}

TEST_F(LeaseCommands, AFailedFillClosesTheLeaseAndLeavesTheItem) {
  const std::uint64_t token = grant();
  set("k", "kept");
  EXPECT_THAT(fill(token, std::string(1 << 20, 'v')), StartsWith("SERVER_ERROR"));
  EXPECT_EQ(rig->stat("curr_leases"), 0U);
  EXPECT_EQ(get("k"), value_reply("k", "kept"));
}

TEST_F(LeaseCommands, EveryWriteOrAttemptVoids) {
  for (const std::string& write :
       {set_request("k", "w"), set_request("k", "w", -1),
        set_request("k", std::string(1 << 20, 'w')), std::string("delete k\r\n"),
        std::string("add k 0 0 1\r\nw\r\n"), std::string("replace k 0 0 1\r\nw\r\n"),
        std::string("append k 0 0 1\r\nw\r\n"), std::string("cas k 0 0 1 5\r\nw\r\n"),
        std::string("incr k 1\r\n"), std::string("ms k 1\r\nw\r\n"), std::string("md k I\r\n"),
        std::string("ma k\r\n"), std::string("flush_all\r\n"),
        std::string("delete_prefix k\r\n")}) {
    start({});
    const std::uint64_t token = grant();
    ask(write);
    EXPECT_EQ(fill(token), kNotStored) << write.substr(0, 20);
    EXPECT_EQ(rig->stat("curr_leases"), 0U);
    EXPECT_EQ(rig->stat("lease_voided"), 1U);
  }
}

TEST_F(LeaseCommands, ADelayedFlushVoidsWhenItTakesEffect) {
  const std::uint64_t early = grant("early");
  const std::uint64_t late = grant();
  ask("flush_all 2\r\n");
  EXPECT_EQ(fill(early, "v", 0, "early"), kStored);
  pass(2s);
  EXPECT_EQ(fill(late), kNotStored);
}

TEST_F(LeaseCommands, OtherCommandsDoNotSeeThem) {
  grant();
  EXPECT_EQ(rig->stat("curr_items"), 0U);
  EXPECT_EQ(ask("get k\r\ndelete k\r\nadd k 0 0 1\r\nv\r\n"), "END\r\nNOT_FOUND\r\nSTORED\r\n");
}

TEST_F(LeaseCommands, AFullTableClosesTheOldest) {
  start({.memory_limit = 2 << 20});
  const std::uint64_t oldest = grant();
  for (int i = 0; i < 20'000; ++i) ask(fmt::format("lease-get other{}\r\n", i));
  EXPECT_EQ(fill(oldest), kNotStored);
  EXPECT_EQ(fill(grant()), kStored);
}

TEST_F(LeaseCommands, PastTheLimitTheKeyIsDeletedAndTheHoldOffIsRefused) {
  constexpr int kLimit = 32768;
  start({.memory_limit = 16 << 20});
  for (int i = 0; i < kLimit; ++i)
    ASSERT_EQ(ask(fmt::format("delete h{} 60\r\n", i)), "NOT_FOUND\r\n");
  set("k", "old");
  EXPECT_EQ(ask("delete k 60\r\nget k\r\n"), "SERVER_ERROR hold-off not kept\r\nEND\r\n");
  EXPECT_EQ(ask("delete h0 90\r\n"), "NOT_FOUND\r\n");
  for (int i = 0; i < kLimit; ++i) {
    ASSERT_EQ(ask(fmt::format("add h{0} 0 0 1\r\nv\r\nadd o{0} 0 0 1\r\nv\r\n", i)),
              "NOT_STORED\r\nSTORED\r\n");
  }
  pass(60s);
  EXPECT_EQ(ask("delete k 60\r\n"), "NOT_FOUND\r\n");
}

TEST_F(LeaseCommands, NoMetaModeFillsAPlaceholderDuringAHoldOff) {
  for (const char* write : {"ms k 1 MA\r\nv", "ms k 1 MP\r\nv", "ms k 1 MR\r\nv", "ms k 1 ME\r\nv",
                            "md k x", "ma k N0"}) {
    ask("delete k 60\r\nmg k N30\r\n");
    ask(fmt::format("{}\r\n", write));
    EXPECT_EQ(get("k"), "END\r\n") << write;
  }
}

TEST_F(LeaseCommands, APrefixDeleteVoidsItsOwnLeasesAloneEvenAfterItsPurge) {
  const std::uint64_t covered = grant("user:1");
  const std::uint64_t other = grant("post:1");
  ask("delete_prefix user:\r\n");
  const std::uint64_t later = grant("user:2");
  rig->maintain();
  EXPECT_EQ(fill(covered, "v", 0, "user:1"), kNotStored);
  EXPECT_EQ(fill(other, "v", 0, "post:1"), kStored);
  EXPECT_EQ(fill(later, "v", 0, "user:2"), kStored);
}

TEST_F(LeaseCommands, AWaitSendsEarlierRepliesFirstAndHoldsLaterOnes) {
  const std::uint64_t token = grant();
  Peer reader(*rig);
  EXPECT_EQ(reader.ask("mn\r\nlease-wait 5000 k\r\nmn\r\n"), "MN\r\n");
  fill(token);
  EXPECT_EQ(reader.poll(), value_reply("k", "v") + "MN\r\n");
}

TEST_F(LeaseCommands, AVoidedFillAnswersOnlyThoseWhoCameBeforeTheDelete) {
  start({.leases = {.max_fills = 1}});
  const std::uint64_t token = grant();
  Peer& before = waiter();
  ask("delete k\r\n");
  Peer& after = waiter();
  EXPECT_EQ(fill(token, "old"), kNotStored);
  EXPECT_EQ(before.poll(), value_reply("k", "old"));
  EXPECT_GT(token_in(after.poll()), kHotMissToken);
  EXPECT_EQ(get("k"), "END\r\n");
}

TEST_F(LeaseCommands, TheLongestWaiterGetsTheNextGrant) {
  grant();
  pass(6s);
  Peer& first = waiter();
  Peer& second = waiter();
  pass(4s);
  EXPECT_EQ(second.poll(), "");
  EXPECT_GT(token_in(first.poll()), kHotMissToken);
}

TEST_F(LeaseCommands, AnyStoredValueAnswersAllWaitersEvenIfItIsThenDeleted) {
  grant();
  Peer& first = waiter();
  Peer& second = waiter();
  const std::string large(100'000, 'w');
  ask(set_request("k", large) + "delete k\r\n");
  EXPECT_EQ(first.poll(), value_reply("k", large));
  EXPECT_EQ(second.poll(), value_reply("k", large));
}

TEST_F(LeaseCommands, AWaitEndsInAHotMiss) {
  grant();
  Peer& reader = waiter("lease-wait 100 k\r\n");
  pass(99ms);
  EXPECT_EQ(reader.poll(), "");
  pass(1ms);
  EXPECT_EQ(reader.poll(), kHotMiss);
  EXPECT_EQ(rig->stat("lease_waits"), 1U);
}

TEST_F(LeaseCommands, AGoneWaitersGrantGoesToTheNext) {
  grant();
  waiter();
  Peer& next = waiter();
  ask("delete k\r\n");
  others.pop_front();
  EXPECT_GT(token_in(next.poll()), kHotMissToken);
  EXPECT_EQ(rig->stat("curr_lease_waiters"), 0U);
}

TEST_F(LeaseCommands, AGrantThatWasNeverSentIsGivenBack) {
  Output unsent;
  Peer(*rig).session().run("lease-get k\r\n", unsent, {});
  EXPECT_FALSE(unsent.empty());
  grant();
}

TEST_F(LeaseCommands, SeveralKeysWaitOnlyWhileThereIsNothingToDo) {
  grant();
  grant("other");
  EXPECT_THAT(Peer(*rig).ask("lease-wait 5000 k free\r\n"),
              StartsWith("LVALUE k 1 0 0\r\n\r\nLVALUE free "));
  Peer& reader = waiter("lease-wait 5000 other k\r\n");
  ask("delete other\r\n");
  const std::string reply = reader.poll();
  EXPECT_GT(token_in(reply), kHotMissToken);
  EXPECT_THAT(reply, HasSubstr(kHotMiss));
}

TEST_F(LeaseCommands, AHoldOffRefusesAddsAndFillsButAnswersWaiters) {
  ask("delete k 5\r\ndelete k 1\r\n");
  pass(2s);
  EXPECT_EQ(ask("add k 0 0 1\r\nv\r\n"), kNotStored);
  const std::uint64_t token = grant();
  Peer& reader = waiter();
  EXPECT_EQ(fill(token), kNotStored);
  EXPECT_EQ(reader.poll(), value_reply("k", "v"));

  const std::uint64_t straddling = grant();
  pass(3s);
  EXPECT_EQ(fill(straddling), kNotStored);
  EXPECT_EQ(fill(grant()), kStored);
}

TEST_F(LeaseCommands, ASetEndsAHoldOff) {
  EXPECT_EQ(ask("delete k 60\r\n" + set_request("k", "v") + "delete k\r\nadd k 0 0 1\r\nv\r\n"),
            "NOT_FOUND\r\nSTORED\r\nDELETED\r\nSTORED\r\n");
}

TEST_F(LeaseCommands, AStaleValueRidesOnlyOnLeasesAndOnlyForAWhile) {
  start({.stale_for = 2s});
  ask("set k 7 0 3\r\nold\r\ndelete k\r\n");
  EXPECT_THAT(ask("lease-get k\r\n"), HasSubstr(" 7 3\r\nold\r\n"));
  EXPECT_EQ(ask("lease-get k\r\nget k\r\nmg k v\r\n"),
            "LVALUE k 1 7 3\r\nold\r\nEND\r\nEND\r\nEN\r\n");
  EXPECT_EQ(rig->stat("curr_items"), 0U);
  pass(2s);
  EXPECT_EQ(ask("lease-get k\r\n"), kHotMiss);
}

class AutoLeases : public LeaseCommands {
 protected:
  AutoLeases() { start({.auto_lease_patterns = {"k"}}); }
};

TEST_F(AutoLeases, OthersWaitForTheFillButOnlyUnderThePrefix) {
  EXPECT_EQ(get("k k other"), "END\r\n");
  EXPECT_EQ(Peer(*rig).ask("get other\r\n"), "END\r\n");
  Peer& reader = waiter("get k\r\n");
  set("k", "v");
  EXPECT_EQ(reader.poll(), value_reply("k", "v"));
}

TEST_F(AutoLeases, AStaleFillIsAcknowledgedButNotKept) {
  get("k");
  Peer(*rig).ask("delete k\r\n");
  EXPECT_EQ(set("k", "stale"), kStored);
  EXPECT_EQ(rig->stat("curr_items"), 0U);
}

TEST_F(AutoLeases, ALateFillIsKeptOnlyIfNothingInvalidatedIt) {
  get("k1 k2");
  pass(20s);
  Peer(*rig).ask("delete k2\r\n");
  set("k1", "v");
  set("k2", "stale");
  EXPECT_EQ(get("k1 k2"), value_reply("k1", "v"));
}

TEST_F(AutoLeases, NeitherFillOfTwoStaleMissesIsKept) {
  get("k");
  get("k");
  Peer(*rig).ask("delete k\r\n");
  set("k", "old");
  set("k", "old");
  EXPECT_EQ(get("k"), "END\r\n");
  set("k", "new");
  EXPECT_EQ(get("k"), value_reply("k", "new"));
}

TEST_F(AutoLeases, AnAddThatIsNotKeptSaysSo) {
  get("k");
  Peer other(*rig);
  other.ask("delete k\r\n");
  EXPECT_EQ(ask("add k 0 0 1\r\na\r\n"), kNotStored);
  EXPECT_EQ(other.ask("add k 0 0 1\r\nb\r\n"), kStored);
}

TEST_F(AutoLeases, ARequestBehindAHeldReadReleasesIt) {
  set("hit", "v");
  get("k");
  Peer& shared = waiter("get k\r\n");
  EXPECT_EQ(shared.ask("get hit\r\n"), "END\r\n" + value_reply("hit", "v"));
  get("k2");
  EXPECT_EQ(shared.ask("get k2\r\n"), "END\r\n");
}

TEST_F(AutoLeases, PatternsHaveWildcardsExceptionsAndCounts) {
  start({.auto_lease_patterns = {"*:product:", "idle"}, .auto_lease_exceptions = {"*:lock"}});
  for (const char* key : {":1:product:7", ":1:product:7:lock", ":1:user:7"}) {
    get(key);
    Peer(*rig).ask(fmt::format("delete {}\r\n", key));
    set(key, "old");
  }
  EXPECT_EQ(ask("mg :1:product:7\r\nmg :1:product:7:lock\r\nmg :1:user:7\r\n"),
            "EN\r\nHD\r\nHD\r\n");
  EXPECT_THAT(ask("stats\r\n"), HasSubstr("STAT auto_lease_1_pattern *:product:\r\n"
                                          "STAT auto_lease_1_misses 1\r\n"
                                          "STAT auto_lease_1_dropped_fills 1\r\n"
                                          "STAT auto_lease_2_pattern idle\r\n"
                                          "STAT auto_lease_2_misses 0\r\n"));
}

TEST_F(AutoLeases, ADroppedFillLeavesNoOlderValue) {
  get("k");
  Peer(*rig).ask(set_request("k", "older"));
  set("k", "newer");
  EXPECT_EQ(get("k"), "END\r\n");
}

TEST_F(AutoLeases, AMultigetWaitsOnceAndAnUnfilledKeyStopsDelayingReads) {
  get("k1 k2");
  Peer& reader = waiter("get k1 k2\r\n");
  pass(200ms);
  EXPECT_EQ(reader.poll(), "END\r\n");
  pass(1ms);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(others.emplace_back(*rig).ask("get k1 k2\r\n"), "END\r\n");
}

TEST_F(AutoLeases, AReadStraightAfterAnAddTakesNoLease) {
  get("k");
  Peer(*rig).ask("delete k\r\n");
  EXPECT_EQ(ask("add k 0 0 1\r\nv\r\nget k\r\n"), "NOT_STORED\r\nEND\r\n");
  EXPECT_EQ(rig->stat("curr_leases"), 0U);
}

}  // namespace
}  // namespace memlease::testing
