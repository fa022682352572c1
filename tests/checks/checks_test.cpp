#include <gtest/gtest.h>

#include "base/clock.hpp"
#include "model/model_round.hpp"
#include "shared_connections.hpp"
#include "simulation/simulation.hpp"
#include "threads/histories.hpp"
#include "threads/linearize.hpp"
#include "threads/look_aside.hpp"

namespace memlease::checks {
namespace {

TEST(Model, EveryReplyIsWhatTheRulesCallFor) {
  play_rounds(2'000'000,
              {"evictions",
               "bytes compacted",
               "writes refused for lack of memory",
               "index grew",
               "index shrank",
               "restarts",
               "flushes and prefix deletes",
               "fills stored",
               "fills refused",
               "leases timed out",
               "waits answered by a value that was not stored",
               "multigets",
               "quiet requests",
               "fetches kept",
               "fetches failed",
               "packed values read",
               "packed items promoted",
               "dictionaries replaced",
               "restarts with packed items",
               "fetches overtaken"},
              play_model_round);
}

TEST(Simulation, BrokenConnectionsLeaveNothingBehind) {
  play_rounds(400'000,
              {"disconnects while waiting", "disconnects in mid-value", "disconnects in mid-reply",
               "uploads cut off", "evictions", "waits", "packed values read", "fetches kept",
               "fetches overtaken"},
              play_simulation_round);
}

TEST(SharedConnections, NoStaleFillIsKeptAndKeysStillGetCached) {
  play_rounds(300'000, {"fills stored", "fills refused", "fills stored among stale ones"},
              play_shared_connections_round);
}

TEST(Histories, EachKeyIsLinearizable) {
  play_rounds(200'000, {"evictions", "bytes compacted", "packed values read"}, play_history_round);
}

TEST(LookAside, NoReaderSeesAVersionFromBeforeADelete) {
  play_rounds(150'000, {"waits", "fills stored", "fills refused"}, play_look_aside_round);
}

Event event(Verb verb, Digest value, int start, int end) {
  const std::chrono::steady_clock::time_point zero;
  return {verb, Outcome::kOk, value, 0, zero + Duration(start), zero + Duration(end)};
}

TEST(Linearizer, AllowsAnOldValueOnlyWhileTheWriteIsUnderWay) {
  History history{
      {{event(Verb::kSet, 1, 0, 1), event(Verb::kSet, 2, 2, 5)}, {event(Verb::kGet, 1, 3, 4)}}};
  EXPECT_TRUE(is_linearizable(history, false));
  history[1] = {event(Verb::kGet, 1, 6, 7)};
  EXPECT_FALSE(is_linearizable(history, true));
}

TEST(Linearizer, AllowsAValueToBeForgottenButNotToComeBack) {
  History history{{{event(Verb::kSet, 1, 0, 1)}, {event(Verb::kGet, 0, 2, 3)}}};
  EXPECT_TRUE(is_linearizable(history, true));
  EXPECT_FALSE(is_linearizable(history, false));
  history[2] = {event(Verb::kGet, 1, 4, 5)};
  EXPECT_FALSE(is_linearizable(history, true));
}

}  // namespace
}  // namespace memlease::checks
