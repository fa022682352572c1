// One connection: its commands, TLS, authentication, and servers that misbehave.

#include <atomic>
#include <set>

#include "helpers.hpp"
#include "scripted_server.hpp"

namespace memlease::testing {
namespace {

// What must work on memleased and on stock memcached alike.
class AnyServer : public ::testing::TestWithParam<std::string> {
 protected:
  static Daemon start(const std::vector<std::string>& flags = {}) {
    return Daemon(flags, GetParam() == "memcached" ? "memcached" : built_program("memleased"));
  }

  // Makes a self-signed certificate for 127.0.0.1, and returns the file that holds it and its key.
  std::string certificate(const std::string& name) {
    const std::string file = folder_.path() / name;
    Process openssl({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                     "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=" + name, "-addext",
                     "subjectAltName=IP:127.0.0.1", "-keyout", file, "-out", file},
                    folder_.path() / "log");
    EXPECT_EQ(openssl.wait(), 0) << folder_.read("log");
    return file;
  }

  static std::string refusal(const Daemon& daemon, ConnectionOptions options) {
    options.timeout = kPatience;
    return message_of<ServerError>(
        [&] { Connection(server_of(daemon).address, options).get("k"); });
  }

  TempFolder folder_;
};

INSTANTIATE_TEST_SUITE_P(, AnyServer, ::testing::Values("memleased", "memcached"),
                         [](const auto& each) { return each.param; });

TEST_P(AnyServer, StoresListsAndDeletes) {
  const Daemon daemon = start();
  Connection connection = connect_to(daemon);
  const std::string odd_key = "a%\x1b\xff";
  const std::string large = std::string(500'000, 'x') + "\r\nEND\r\n";
  connection.set(odd_key, {.value = large, .flags = 0xffffffff}, 0s);
  connection.set("key:2500", {}, std::chrono::days(400));
  EXPECT_THAT(connection.get(odd_key).value(), ::testing::FieldsAre(large, 0xffffffff));
  EXPECT_EQ(connection.get("key:2500").value().value, "");

  std::set<std::pair<std::string, bool>> listed;
  connection.list_keys(
      [&](const KeyInfo& each) { listed.emplace(each.key, each.expires_at.has_value()); });
  EXPECT_THAT(listed, ElementsAre(std::pair(odd_key, false), std::pair("key:2500", true)));

  EXPECT_EQ(connection.remove(numbered_keys(3000)), 1);
  EXPECT_FALSE(connection.get("key:2500"));
  connection.flush_all();
  EXPECT_FALSE(connection.get(odd_key));
}

TEST_P(AnyServer, ARestartGoesUnnoticed) {
  Daemon daemon = start();
  Connection connection = connect_to(daemon);
  Client client(config_for(daemon), [](std::string_view message) { ADD_FAILURE() << message; });
  connection.version();
  client.get("k");
  daemon.restart();
  connection.set("k", {.value = "v"}, 0s);
  EXPECT_EQ(client.get("k"), "v");
}

TEST_P(AnyServer, ARefusedSetLeavesNoOldValue) {
  const Daemon daemon = start();
  Client client(config_for(daemon));
  ASSERT_TRUE(client.set("k", "old", 0s).ok());
  EXPECT_THAT(client.set("k", std::string(3'000'000, 'x'), 0s).error, HasSubstr("too large"));
  EXPECT_EQ(client.get("k"), std::nullopt);
  EXPECT_TRUE(client.set("k", "new", 0s).ok());
}

TEST_P(AnyServer, Authenticates) {
  const Daemon daemon = start({"-Y", folder_.write("users", "app:secret\n")});
  EXPECT_EQ(refusal(daemon, {.username = "app", .password = "secret"}), "");
  EXPECT_THAT(refusal(daemon, {.username = "app", .password = "wrong"}),
              HasSubstr("authentication failed"));
  EXPECT_THAT(refusal(daemon, {}), HasSubstr("unauthenticated"));
}

TEST_P(AnyServer, AServerWithNoPasswordsDoesNotCacheOurs) {
  const Daemon daemon = start();
  Connection connection(server_of(daemon).address,
                        {.timeout = kPatience, .username = "app", .password = "secret"});
  EXPECT_FALSE(connection.get("memlease:auth"));
  connection.list_keys([](const KeyInfo& each) { ADD_FAILURE() << each.key; });
}

TEST_P(AnyServer, VerifiesCertificatesBothWays) {
  const std::string ours = certificate("client");
  const std::string theirs = certificate("server");
  const Daemon daemon = start({"-Z", "-o",
                               "ssl_chain_cert=" + theirs + ",ssl_key=" + theirs +
                                   ",ssl_verify_mode=2,ssl_ca_cert=" + ours});
  Config config = config_for(daemon);
  config.connection.tls = {.ca_file = theirs, .cert_file = ours};
  Client client(config);
  const std::string large(700'000, 'x');
  EXPECT_EQ(client.set("k", large, 0s).error, "");
  EXPECT_EQ(client.get(std::vector<std::string>(3, "k")), std::vector<Value>(3, large));

  EXPECT_THAT(refusal(daemon, {.tls = {{.cert_file = ours}}}), HasSubstr("self-signed"));
  EXPECT_THAT(refusal(daemon, {.tls = {{theirs, ours, ours, "other"}}}), HasSubstr("mismatch"));
  EXPECT_NE(refusal(daemon, {.tls = {{.ca_file = theirs}}}), "");
  EXPECT_THROW(Connection({}, {.tls = {{.ca_file = "/no/such"}}}), ConfigError);
}

TEST(Connection, DeletesByPrefixAndHoldsOff) {
  const Daemon daemon;
  Client client(config_for(daemon));
  const std::vector<std::string> keys = {"a:1", "a:2", "b:1", "b:2"};
  client.get_or_fill(keys, 0s, echo_keys);
  connect_to(daemon).remove_prefix("a:");
  connect_to(daemon).remove({&keys[2], 1}, 600s);
  EXPECT_EQ(client.get_or_fill("b:1", 0s, returning("lagging")), "lagging");
  EXPECT_THAT(client.get(keys), ElementsAre(std::nullopt, std::nullopt, std::nullopt, "b:2"));
}

TEST(Connection, ListsKeysFromBusyAndOlderServers) {
  std::atomic<int> requests = 0;
  const ScriptedServer server([&requests](const std::string& line) {
    if (++requests == 1) return "BUSY currently processing crawler request\r\n";
    if (line != "lru_crawler metadump all") return "BADCLASS invalid class id\r\n";
    return "OK\r\nkey=a%20b exp=5 la=1 size=70\nEND\r\n";
  });
  std::vector<KeyInfo> listed;
  connect_to(server).list_keys([&listed](const KeyInfo& each) { listed.push_back(each); });
  EXPECT_THAT(listed, ElementsAre(::testing::FieldsAre("a b", 5, 70)));
}

TEST(Connection, ABadKeySendsNothing) {
  const ScriptedServer server([](const std::string& line) {
    ADD_FAILURE() << line;
    return "ERROR\r\n";
  });
  Client client(config_for(server));
  Connection connection = connect_to(server);
  for (const std::string& key : {std::string(), std::string("a b"), std::string("a\r\nflush_all"),
                                 std::string("a\0b", 3), std::string(251, 'k')}) {
    const std::vector<std::string> batch = {"good", key};
    for (const std::function<void()>& call : std::vector<std::function<void()>>{
             [&] { client.get(key); }, [&] { client.get(batch); },
             [&] { client.get_or_fill(key, 0s, returning("v")); },
             [&] { client.get_or_fill(batch, 0s, echo_keys); },
             [&] { (void)client.set(key, "v", 0s); }, [&] { (void)client.remove(key); },
             [&] { (void)client.invalidate(batch); }, [&] { connection.get(key); },
             [&] { connection.set(key, {}, 0s); }, [&] { connection.remove(batch); },
             [&] { connection.remove_prefix(key); }}) {
      EXPECT_THAT(message_of<std::invalid_argument>(call), HasSubstr("bad key"));
    }
  }
}

TEST(Connection, AStreamOutOfStepIsNeverBelieved) {
  for (const std::string& reply : std::vector<std::string>{
           "VALUE other 0 1\r\nx\r\nEND\r\n", "VALUE k 0 1\r\nxyz\r\nEND\r\n",
           "VALUE k 0 1\r\nx\r\nVALUE k 0 1\r\ny\r\nEND\r\n", "VALUE k 0 1\r\nx\r\nEND\r\nEND\r\n",
           "VALUE k 0 99999999999\r\n", "VALUE k 0 -1\r\n", "LVALUE k 2 0 1\r\nx\r\nEND\r\n",
           "STORED\r\n", std::string(100'000, 'x')}) {
    const ScriptedServer server([&reply](const std::string& /*line*/) { return reply; });
    std::atomic<int> complaints = 0;
    EXPECT_EQ(Client(config_for(server), [&](auto) { ++complaints; }).get("k"), std::nullopt);
    EXPECT_GT(complaints, 0) << reply.substr(0, 50);
    EXPECT_THROW(connect_to(server).get("k"), ServerError) << reply.substr(0, 50);
  }
}

TEST(Connection, AllServersAreAskedAtOnceWithinTheWindow) {
  constexpr int kWindow = 100;
  std::atomic<int> asked = 0;
  // Answers only once a whole window is out, which it never is if servers are asked in turn.
  const auto answer = [&asked](const std::string& line) {
    const int before = asked.fetch_add(static_cast<int>(std::ranges::count(line, ' ')));
    const int full = (before / kWindow + 1) * kWindow;
    EXPECT_LE(before + std::ranges::count(line, ' '), full);
    EXPECT_TRUE(eventually([&] { return asked >= full; }));
    return "END\r\n";
  };
  const ScriptedServer first(answer);
  const ScriptedServer second(answer);
  Config config = config_for(first, second);
  config.client.window = kWindow;
  Client(config).get(numbered_keys(3 * kWindow));
  EXPECT_EQ(asked, 3 * kWindow);
}

}  // namespace
}  // namespace memlease::testing
