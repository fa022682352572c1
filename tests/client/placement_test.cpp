#include <libmemcached/memcached.h>

#include <array>

#include "helpers.hpp"
#include "support/ports.hpp"

namespace memlease::testing {
namespace {

// Counts the keys that libmemcached would send elsewhere. Nothing is connected to.
int disagreements_with_libmemcached(const std::vector<Server>& servers) {
  const std::unique_ptr<memcached_st, void (*)(memcached_st*)> theirs(memcached_create(nullptr),
                                                                      memcached_free);
  for (const auto& [address, weight] : servers) {
    memcached_server_add_with_weight(theirs.get(), address.host.c_str(), address.port, weight);
  }
  memcached_behavior_set(theirs.get(), MEMCACHED_BEHAVIOR_KETAMA_WEIGHTED, 1);
  const Placement ours(Config{.clusters = {{.servers = servers}}});
  int count = 0;
  for (const std::string& key : numbered_keys(3000)) {
    count +=
        ours.copies(key, 0)[0] != memcached_generate_hash(theirs.get(), key.data(), key.size());
  }
  return count;
}

// Every size, since rounding gives some of them fewer points a server.
TEST(Placement, AgreesWithLibmemcached) {
  std::vector<Server> equal;
  std::vector<Server> weighted;
  for (std::uint32_t size = 1; size <= 64; ++size) {
    const Address address{.host = "127.0.0." + std::to_string(size),
                          .port = size % 2 == 0 ? kDefaultPort : std::uint16_t{11300}};
    equal.push_back({address, 1});
    weighted.push_back({address, 1 + size * 7 % 5});
    EXPECT_EQ(disagreements_with_libmemcached(equal), 0) << size << " servers";
    EXPECT_EQ(disagreements_with_libmemcached(weighted), 0) << size << " weighted servers";
  }
}

TEST(Placement, AgreesWithLibmemcachedsDefaultAndItsNamespace) {
  const std::unique_ptr<memcached_st, void (*)(memcached_st*)> theirs(memcached_create(nullptr),
                                                                      memcached_free);
  memcached_callback_set(theirs.get(), MEMCACHED_CALLBACK_NAMESPACE, "app:");
  Config config{.clusters = {{}}, .placement = parse_scheme("pylibmc"), .unhashed_prefix = "app:"};
  for (std::uint16_t port = 11220; port > 11210; --port) {
    memcached_server_add(theirs.get(), "127.0.0.1", port);
    config.clusters[0].servers.push_back({{"127.0.0.1", port}});
    const Placement ours(config);
    for (const std::string& key : numbered_keys(300, "clé:")) {
      ASSERT_EQ(ours.copies("app:" + key, 0)[0],
                memcached_generate_hash(theirs.get(), key.data(), key.size()));
    }
  }
}

TEST(Placement, WithNoPlacementAnInvalidationReachesEveryServerOfThePool) {
  Config config = Config::for_servers({{"a"}, {"b"}, {"c"}});
  config.clusters[0].gutter = {{{"g1"}}, {{"g2"}}};
  config.clusters[0].pools = {{"other:", {{{"d"}}}}};
  EXPECT_THAT(Placement(config).holders("key"), ElementsAre(0, 1, 2, 4, 5));
  config.placement = Scheme::kKetama;
  const Placement known(config);
  EXPECT_THAT(known.holders("key"), ElementsAre(known.copies("key", 0)[0], known.gutter("key", 0)));
}

TEST(Placement, AgreesWithTwemproxy) {
  const std::array<Daemon, 3> daemons;
  Config direct = config_for(daemons[0], daemons[1], daemons[2]);
  const std::uint16_t port = free_port();
  std::string settings = "pool:\n  listen: 127.0.0.1:" + std::to_string(port) +
                         "\n  distribution: ketama\n  hash: md5\n  servers:\n";
  std::uint32_t weight = 0;
  for (Server& server : direct.clusters[0].servers) {
    server.weight = weight = 2 * weight + 1;
    settings += "    - " + server.address.to_string() + ':' + std::to_string(weight) + '\n';
  }
  const TempFolder folder;
  const Process router({"/usr/sbin/nutcracker", "-c", folder.write("pool.yml", settings), "-a",
                        "127.0.0.1", "-s", std::to_string(free_port())},
                       folder.path() / "log");
  ASSERT_TRUE(eventually([port] { return is_listening(port); })) << folder.read("log");

  const std::vector<std::string> keys = numbered_keys(2000);
  Client(direct).get_or_fill(keys, 0s, echo_keys);
  Config routed = direct;
  routed.clusters[0].servers = {{.address = {"127.0.0.1", port}}};
  EXPECT_EQ(Client(routed).get(keys), echo_keys(keys));
}

TEST(Placement, TheLongestPrefixWinsAndAnInvalidationReachesEveryCopy) {
  const auto servers = [](const std::vector<std::string>& hosts) {
    std::vector<Server> list(hosts.size());
    for (std::size_t i = 0; i < hosts.size(); ++i) list[i].address.host = hosts[i];
    return list;
  };
  const Placement placement(
      Config{.clusters = {{.name = "a",
                           .servers = servers({"a"}),
                           .gutter = servers({"gutter"}),
                           .pools = {{"old:hot:", servers({"h1", "h2"}), /*replicated=*/true}}},
                          {.name = "b", .servers = servers({"b"})}},
             .regional_pools = {{"old:", servers({"regional"})}}});
  const auto holders = [&placement](std::string_view key) {
    std::vector<std::string> hosts;
    for (const std::size_t i : placement.holders(key)) hosts.push_back(placement.servers()[i].host);
    return hosts;
  };
  EXPECT_THAT(holders("old"), ElementsAre("a", "gutter", "b"));
  EXPECT_THAT(holders("old:1"), ElementsAre("regional", "gutter"));
  EXPECT_THAT(holders("old:hot:1"), ElementsAre("h1", "h2", "gutter", "regional"));
}

}  // namespace
}  // namespace memlease::testing
