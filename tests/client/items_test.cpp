// Flags, batches, and the calls that depend on a key's old value.

#include "helpers.hpp"
#include "scripted_server.hpp"

namespace memlease::testing {
namespace {

using ::testing::Each;
using ::testing::FieldsAre;

// What must work on memleased and on stock memcached alike.
class AnyPool : public ::testing::TestWithParam<std::string> {
 protected:
  static Daemon start(const std::vector<std::string>& flags = {}) {
    return Daemon(flags, GetParam() == "memcached" ? "memcached" : built_program("memleased"));
  }

  Daemon first_ = start();
  Daemon second_ = start();
  Config config_ = config_for(first_, second_);
  Client client_{config_, [](std::string_view message) { ADD_FAILURE() << message; }};
};

INSTANTIATE_TEST_SUITE_P(, AnyPool, ::testing::Values("memleased", "memcached"),
                         [](const auto& each) { return each.param; });

TEST_P(AnyPool, ABatchKeepsFlagsOrderAndEverySize) {
  const std::vector<std::string> keys = numbered_keys(1200);
  std::vector<std::string> values(keys.size());
  std::vector<Write> writes;
  for (std::uint32_t i = 0; i < keys.size(); ++i) {
    values[i].assign(i % 300 == 1 ? 400'000 : i * 7, static_cast<char>('a' + i % 26));
    writes.push_back({keys[i], "overwritten"});
    writes.push_back({keys[i], values[i], i, 1h});
  }
  const Report stored = client_.set(writes);
  EXPECT_EQ(stored.error, "");
  EXPECT_THAT(stored.applied, Each(true));

  std::vector<std::string_view> asked(keys.begin(), keys.end());
  asked.emplace_back("missing");
  const Items items = client_.read(asked);
  for (int round = 0; round < 2; ++round) {  // The second comes in parts. Neither disturbs `items`.
    EXPECT_TRUE(client_.get(keys) == std::vector<Value>(values.begin(), values.end()));
  }
  for (std::uint32_t i = 0; i < keys.size(); ++i) {
    ASSERT_THAT(items[i].value(), FieldsAre(values[i], i, 0));
  }
  EXPECT_FALSE(items[keys.size()]);
  EXPECT_THAT(client_.remove(std::span(asked).last(2)).applied, ElementsAre(true, false));
}

TEST_P(AnyPool, ABatchSaysWhichValuesWereRefused) {
  const std::string large(3'000'000, 'x');
  const Report report = client_.set(std::vector<Write>{{"a", "1"}, {"b", large}, {"c", "3"}});
  EXPECT_THAT(report.error, HasSubstr("too large"));
  EXPECT_THAT(report.applied, ElementsAre(true, false, true));
  EXPECT_EQ(client_.add({"b", large}).verdict, Verdict::kRefused);
}

TEST_P(AnyPool, AddsReplacesAndSwaps) {
  EXPECT_EQ(client_.replace({"k", "0"}).verdict, Verdict::kMissing);
  EXPECT_EQ(client_.cas({"k", "0"}, 1).verdict, Verdict::kMissing);
  EXPECT_TRUE(client_.add({"k", "1"}).done());
  EXPECT_EQ(client_.add({"k", "2"}).verdict, Verdict::kExists);
  const std::uint64_t first = client_.gets("k")[0].value().cas;
  EXPECT_TRUE(client_.replace({"k", "3"}).done());
  EXPECT_EQ(client_.cas({"k", "4"}, first).verdict, Verdict::kExists);
  EXPECT_TRUE(client_.cas({"k", "5", 9}, client_.gets("k")[0].value().cas).done());
  EXPECT_THAT(client_.read("k")[0].value(), FieldsAre("5", 9, 0));
}

TEST_P(AnyPool, CountsAndTouches) {
  EXPECT_EQ(client_.incr("k").verdict, Verdict::kMissing);
  EXPECT_EQ(client_.touch("k", 1h).verdict, Verdict::kMissing);
  ASSERT_TRUE(client_.set("k", "text", 0s).ok());
  EXPECT_THAT(client_.incr("k").error, HasSubstr("not a counter"));
  ASSERT_TRUE(client_.set("k", "9", 0s).ok());
  EXPECT_EQ(client_.incr("k", 5).number, 14);
  EXPECT_EQ(client_.decr("k", 20).number, 0);
  EXPECT_TRUE(client_.touch("k", Expiry::exact(-1s)).done());
  EXPECT_EQ(client_.get("k"), std::nullopt);
}

TEST_P(AnyPool, AnExactExpiryMayPassThirtyDays) {
  const std::string key = key_on(config_, first_);
  ASSERT_TRUE(client_.set({key, "v", 0, Expiry::exact(std::chrono::days(400))}).ok());
  std::int64_t left = 0;
  connect_to(first_).list_keys([&](auto& info) { left = *info.expires_at - std::time(nullptr); });
  EXPECT_NEAR(left, 400 * 86400, 600);
}

TEST_P(AnyPool, DeletesByPrefixAndFlushes) {
  const std::vector<std::string> doomed = numbered_keys(50, "a:");
  const std::vector<std::string> spared = numbered_keys(50, "b:");
  client_.get_or_fill(doomed, 0s, echo_keys);
  client_.get_or_fill(spared, 0s, echo_keys);
  EXPECT_EQ(client_.remove_prefix("a:").error, "");
  EXPECT_THAT(client_.get(doomed), Each(std::nullopt));
  EXPECT_EQ(client_.get(spared), echo_keys(spared));
  EXPECT_EQ(client_.flush().error, "");
  EXPECT_THAT(client_.get(spared), Each(std::nullopt));
}

TEST_P(AnyPool, AForbiddenFlushIsReportedAndTheServerStaysInUse) {
  const Daemon guarded = start({"-F"});
  Client client(config_for(guarded));
  ASSERT_TRUE(client.set("k", "v", 0s).ok());
  EXPECT_THAT(client.flush().error, HasSubstr("refused"));
  EXPECT_EQ(client.get("k"), "v");
}

TEST_P(AnyPool, GetOrFillCachesBatchesOfLongKeys) {
  const std::vector<std::string> keys = numbered_keys(1000, std::string(240, 'k'));
  EXPECT_EQ(client_.get_or_fill(keys, 1h, echo_keys), echo_keys(keys));
  const auto never = [](const auto& asked, Source) { return std::vector<Value>(asked.size()); };
  EXPECT_EQ(Client(config_).get_or_fill(keys, 1h, never), echo_keys(keys));
}

TEST_P(AnyPool, AFillNeverOverwritesASet) {
  client_.get_or_fill("k", 1h, [&] {
    EXPECT_TRUE(client_.set("k", "newer", 1h).ok());
    return "older";
  });
  EXPECT_EQ(client_.get("k"), "newer");
}

TEST_P(AnyPool, DeletesKeysThatOnlyBinaryClientsCanSpell) {
  const Daemon& daemon = first_;
  const TempFolder folder;
  Process writer({"/usr/bin/python3", "-c",
                  "import pylibmc; pylibmc.Client(['" + daemon.address() +
                      "'], binary=True).set('a b\\n', b'v')"},
                 folder.path() / "log");
  ASSERT_EQ(writer.wait(), 0) << folder.read("log");
  const std::vector<std::string> keys = {"a b\n", "plain", "c d"};
  EXPECT_EQ(connect_to(daemon).remove_raw(keys), 1);
  EXPECT_EQ(stat_of(daemon, "curr_items"), 0);
}

TEST(Updates, NeverGoToTheGutterAndLeaveNoOldCopy) {
  Daemon own;
  const Daemon other;
  const Daemon gutter({"--gutter", "--gutter-ttl", "600"});
  Config config = config_for(own);
  config.clusters = {{"a", {server_of(own)}, {server_of(gutter)}}, {"b", {server_of(other)}}};
  config.client.cluster = "a";
  Client client(config, [](auto) {});

  ASSERT_TRUE(client.set("k", "1", 0s).ok());
  EXPECT_EQ(client.add({"k", "7"}).verdict, Verdict::kExists);
  EXPECT_TRUE(client.touch("k", 1h).done());
  EXPECT_EQ(held_by(other, "k"), "1");
  connect_to(gutter).set("k", {.value = "1"}, 0s);
  EXPECT_EQ(client.incr("k").number, 2);
  EXPECT_EQ(held_by(other, "k"), std::nullopt);
  EXPECT_EQ(held_by(gutter, "k"), std::nullopt);

  own.kill();
  EXPECT_THAT(client.add({"lock", "v"}).error, HasSubstr(own.address()));
  EXPECT_THAT(client.set("k", "5", 0s).applied, ElementsAre(true));
  EXPECT_EQ(client.incr("k").verdict, Verdict::kUnreachable);
  EXPECT_THAT(client.gets("k").error(), HasSubstr(own.address()));
  EXPECT_EQ(held_by(gutter, "k"), "5");
  EXPECT_EQ(held_by(gutter, "lock"), std::nullopt);
}

TEST(Connection, ADeleteWhoseHoldOffIsNotKeptIsDeliveredAndCounted) {
  const ScriptedServer server([](const std::string& line) {
    return line == "delete a 5" ? "SERVER_ERROR hold-off not kept\r\n" : "DELETED\r\n";
  });
  Connection connection = connect_to(server);
  EXPECT_EQ(connection.remove(std::vector<std::string>{"a", "b"}, 5s), 1);
  EXPECT_EQ(connection.hold_offs_not_kept(), 1);
}

}  // namespace
}  // namespace memlease::testing
