// Servers that fail: the gutter, replicas, undelivered invalidations, and remote markers.

#include <atomic>
#include <future>

#include "helpers.hpp"
#include "scripted_server.hpp"

namespace memlease::testing {
namespace {

// Counts the times that a client puts a server back in use.
class Recoveries {
 public:
  Logger logger() {
    return [this](std::string_view text) { count_ += text.find("back in use") != text.npos; };
  }

  bool reach(int count) const {
    return eventually([&] { return count_ >= count; });
  }

 private:
  std::atomic<int> count_ = 0;
};

class Failover : public ::testing::Test {
 protected:
  Failover() { config_.clusters[0].gutter = {server_of(gutter_)}; }

  // A client of the victim alone, which has cached "old" and given up on it while it is frozen.
  Client client_of_frozen_victim(std::chrono::milliseconds timeout = 200ms) {
    connect_to(victim_).set(key_, {.value = "old"}, 0s);
    connect_to(victim_).set("bystander", {.value = "kept"}, 0s);
    config_.clusters = config_for(victim_).clusters;
    config_.connection.timeout = timeout;
    Client client(config_, recoveries_.logger());
    victim_.process().freeze();
    EXPECT_EQ(client.get(key_), std::nullopt);
    return client;
  }

  Daemon victim_;
  Daemon neighbour_;
  Daemon gutter_{{"--gutter", "--gutter-ttl", "600"}};
  Config config_ = config_for(victim_, neighbour_);
  const std::string key_ = key_on(config_, victim_);
  Recoveries recoveries_;
};

TEST_F(Failover, KeysGoToTheGutterAndComeBack) {
  Client client(config_, recoveries_.logger());
  const std::vector<std::string> keys = numbered_keys(200);
  client.get_or_fill(keys, 1h, echo_keys);
  const long lost = stat_of(victim_, "curr_items");
  victim_.kill();

  EXPECT_EQ(client.get_or_fill(keys, 1h, echo_keys), echo_keys(keys));
  EXPECT_EQ(client.get(keys), echo_keys(keys));
  EXPECT_EQ(stat_of(gutter_, "curr_items"), lost);
  EXPECT_EQ(stat_of(neighbour_, "curr_items"), 200 - lost);

  EXPECT_THAT(client.invalidate(key_).error, HasSubstr(victim_.address()));
  EXPECT_EQ(held_by(gutter_, key_), std::nullopt);
  EXPECT_FALSE(client.set(key_, "set", 1h).ok());
  EXPECT_EQ(client.get(key_), "set");

  victim_.restart();
  ASSERT_TRUE(recoveries_.reach(1));
  client.get_or_fill(key_, 1h, returning("home"));
  EXPECT_EQ(held_by(victim_, key_), "home");
}

TEST_F(Failover, WritesReachTheGutterWhileTheServerLooksHealthy) {
  Client client(config_);
  connect_to(gutter_).set(key_, {.value = "old"}, 0s);
  EXPECT_TRUE(client.invalidate(key_).ok());
  EXPECT_EQ(held_by(gutter_, key_), std::nullopt);
  connect_to(gutter_).set(key_, {.value = "old"}, 0s);
  EXPECT_TRUE(client.set(key_, "new", 0s).ok());
  EXPECT_EQ(held_by(gutter_, key_), std::nullopt);
}

TEST_F(Failover, AFillGoesOnlyToTheServerThatGranted) {
  Client(config_, recoveries_.logger()).get_or_fill(key_, 1h, [&] {
    victim_.kill();
    return "row";
  });
  EXPECT_EQ(stat_of(gutter_, "cmd_lease_set") + stat_of(neighbour_, "cmd_lease_set"), 0);
}

TEST_F(Failover, AWaiterMovesToTheGutter) {
  Client client(config_, recoveries_.logger());
  client.get_or_fill(key_, 1h, [&] {
    auto waiter = std::async([&] { return client.get_or_fill(key_, 1h, returning("waiter")); });
    EXPECT_TRUE(eventually([&] { return stat_of(victim_, "curr_lease_waiters") == 1; }));
    victim_.kill();
    EXPECT_EQ(waiter.get(), "waiter");
    return "holder";
  });
  EXPECT_EQ(held_by(gutter_, key_), "waiter");
}

TEST_F(Failover, WithNoServerAtAllTheLoaderStillAnswers) {
  victim_.kill();
  gutter_.kill();
  EXPECT_EQ(Client(config_, recoveries_.logger()).get_or_fill(key_, 1h, returning("row")), "row");
  EXPECT_EQ(stat_of(neighbour_, "curr_items"), 0);
}

TEST_F(Failover, AnotherReplicaComesBeforeTheGutter) {
  config_.clusters[0].pools = {{"hot:", config_.clusters[0].servers, /*replicated=*/true}};
  ASSERT_TRUE(Client(config_).set("hot:1", "row", 1h).ok());
  victim_.kill();
  for (int i = 0; i < 20; ++i) {  // Each client picks its own first replica.
    EXPECT_EQ(Client(config_, recoveries_.logger()).get("hot:1"), "row");
  }
}

TEST_F(Failover, AnUndeliveredInvalidationComesBeforeAnyRead) {
  Client client = client_of_frozen_victim();
  EXPECT_THAT(client.invalidate(key_).error, HasSubstr("no answer"));
  victim_.process().thaw();
  EXPECT_TRUE(eventually([&] {
    const std::vector<Value> values = client.get(std::vector<std::string>{key_, "bystander"});
    EXPECT_EQ(values[0], std::nullopt);
    return values[1] == "kept";
  }));
}

TEST_F(Failover, AnUndeliveredSetIsOwedAsADeleteEvenByAnIdleClient) {
  Client client = client_of_frozen_victim();
  EXPECT_FALSE(client.set(key_, "new", 0s).ok());
  victim_.process().thaw();
  EXPECT_TRUE(eventually([&] { return !held_by(victim_, key_); }));
}

TEST_F(Failover, ClosingMakesALastTry) {
  config_.client.retry_interval = 1h;
  {
    Client client = client_of_frozen_victim(2s);  // The one try must not time out.
    EXPECT_FALSE(client.invalidate(key_).ok());
    victim_.process().thaw();
    EXPECT_EQ(held_by(victim_, key_), "old");
  }
  EXPECT_EQ(held_by(victim_, key_), std::nullopt);
}

TEST_F(Failover, ABacklogThatOverflowsBecomesAFlush) {
  config_.client.max_backlog = 10;
  Client client = client_of_frozen_victim();
  EXPECT_FALSE(client.invalidate(numbered_keys(11, "other:")).ok());
  victim_.process().thaw();
  ASSERT_TRUE(recoveries_.reach(1));
  EXPECT_EQ(held_by(victim_, "bystander"), std::nullopt);
}

TEST(Backlog, OutlastsAServerThatAnswersButFailsItsDeletes) {
  std::atomic<int> deletes = 0;
  const ScriptedServer server([&deletes](const std::string& line) {
    if (line == "version") return "VERSION 1\r\n";
    if (line == "delete k") return ++deletes < 5 ? "SERVER_ERROR busy\r\n" : "DELETED\r\n";
    EXPECT_EQ(deletes, 5) << line;
    return "VALUE k 0 3\r\nnew\r\nEND\r\n";
  });
  Recoveries recoveries;
  Client client(config_for(server), recoveries.logger());
  EXPECT_THAT(client.invalidate("k").error, HasSubstr("busy"));
  EXPECT_TRUE(eventually([&] { return client.get("k") == "new"; }));
}

TEST(Backlog, KeepsReadsAwayWhileItIsBeingDelivered) {
  std::atomic<int> deletes = 0;
  std::atomic<bool> has_read = false;
  const ScriptedServer server([&](const std::string& line) {
    if (line == "version") return "VERSION 1\r\n";
    if (line != "delete k") return "VALUE k 0 3\r\nold\r\nEND\r\n";
    if (++deletes == 1) return "SERVER_ERROR busy\r\n";
    eventually([&] { return has_read.load(); });
    return "DELETED\r\n";
  });
  Recoveries recoveries;
  Client client(config_for(server), recoveries.logger());
  EXPECT_FALSE(client.invalidate("k").ok());
  EXPECT_TRUE(eventually([&] { return deletes == 2; }));
  EXPECT_EQ(client.get("k"), std::nullopt);
  has_read = true;
  EXPECT_TRUE(recoveries.reach(1));
}

class RemoteMarkers : public ::testing::Test {
 protected:
  RemoteMarkers() { config_.markers = {.servers = {server_of(markers_)}, .ttl = 600s}; }

  static Value source_of(Client& client, const std::string& key) {
    return client.get_or_fill(
        key, 1h, [](Source source) { return source == Source::kPrimary ? "primary" : "replica"; });
  }

  Daemon cache_;
  Daemon markers_;
  Config config_ = config_for(cache_);
};

TEST_F(RemoteMarkers, SendEveryReaderOfAWrittenKeyToThePrimary) {
  const std::vector<std::string> keys = {"a", std::string(kMaxKeyBytes, 'b'), "c"};
  EXPECT_TRUE(Client(config_).invalidate(keys[1]).ok());
  const auto loader = [](const std::vector<std::string>& asked, Source source) {
    return std::vector<Value>(asked.size(), source == Source::kPrimary ? "primary" : "replica");
  };
  EXPECT_THAT(Client(config_).get_or_fill(keys, 1h, loader),
              ElementsAre("replica", "primary", "replica"));
}

TEST_F(RemoteMarkers, Expire) {
  config_.markers->ttl = 1s;
  Client client(config_);
  EXPECT_TRUE(client.invalidate("k").ok());
  EXPECT_TRUE(
      eventually([&] { return client.remove("k").ok() && source_of(client, "k") == "replica"; }));
}

TEST_F(RemoteMarkers, AreCheckedAfterTheGrantAndSetBeforeTheDelete) {
  const ScriptedServer markers([this](const std::string& line) {
    EXPECT_EQ(stat_of(cache_, "curr_leases"), line.starts_with("get") ? 1 : 0);
    EXPECT_EQ(stat_of(cache_, "delete_hits"), 0);
    return line.starts_with("get") ? "END\r\n" : line.empty() ? "STORED\r\n" : "";
  });
  config_.markers->servers = {server_of(markers)};
  Client client(config_);
  EXPECT_EQ(source_of(client, "k"), "replica");
  EXPECT_TRUE(client.invalidate("k").ok());
  EXPECT_EQ(stat_of(cache_, "delete_hits"), 1);
}

TEST_F(RemoteMarkers, ThatMayBeLostMeanThePrimary) {
  Recoveries recoveries;
  Client client(config_, recoveries.logger());
  markers_.kill();
  EXPECT_EQ(source_of(client, "k"), "primary");
  EXPECT_THAT(client.invalidate("k").error, HasSubstr(markers_.address()));
  EXPECT_EQ(held_by(cache_, "k"), std::nullopt);
  markers_.restart();
  ASSERT_TRUE(recoveries.reach(1));
  EXPECT_EQ(source_of(client, "k"), "primary");
}

}  // namespace
}  // namespace memlease::testing
