#include "helpers.hpp"

namespace memlease::testing {
namespace {

const std::string kOneCluster = "[clusters.a]\nservers = ['one']\n";

Config load(const std::string& text) {
  const TempFolder folder;
  return Config::load(folder.write("pools.toml", text));
}

TEST(Address, ReadsEachForm) {
  EXPECT_EQ(Address::parse("cache"), (Address{"cache", 11211}));
  EXPECT_EQ(Address::parse(" 10.0.0.1:5 "), (Address{"10.0.0.1", 5}));
  EXPECT_EQ(Address::parse("[::1]:7"), (Address{"::1", 7}));
  EXPECT_EQ(Address::parse("[::1]").to_string(), "[::1]:11211");
  EXPECT_EQ(Address::parse("/run/cache.sock").to_string(), "/run/cache.sock");
  for (const char* bad : {"", ":1", "a:", "a:0", "a:65536", "a:1:2", "::1", "[::1", "a b", "a,b"}) {
    EXPECT_THROW(Address::parse(bad), ConfigError) << bad;
  }
}

TEST(Key, IsShownAsPlainText) {
  EXPECT_EQ(printable("a\x1b[2J\\\x7f\xff"), R"(a\x1b[2J\\\x7f\xff)");
  EXPECT_EQ(percent_decode("a%3Ab%ff%zz%4"), "a:b\xff%zz%4");
}

TEST(ConfigFile, TheExampleIsValid) {
  const Config config = Config::load(CONFIG_FOLDER "/pools.toml");
  ASSERT_EQ(config.clusters.size(), 2);
  EXPECT_EQ(config.clusters[config.own_cluster()].name, "east");
  EXPECT_TRUE(config.clusters[0].pools.at(0).replicated);
  EXPECT_EQ(config.clusters[0].gutter.at(0).address.port, 11219);
  EXPECT_EQ(config.clusters[1].servers.at(1).weight, 2);
  EXPECT_EQ(config.regional_pools.at(0).prefix, "archive:");
}

TEST(ConfigFile, ReadsEveryOptionAsWindowsSavesIt) {
  const TempFolder folder;
  folder.write("secret", "\xef\xbb\xbfopen sesame\r\n");
  const Config config = Config::load(folder.write(
      "pools.toml",
      "\xef\xbb\xbf[clusters.a]\r\nservers = [ 'one ' ]\r\n\r\n"
      "[connection]\r\ntimeout_ms = 1\r\nusername = 'app'\r\npassword_file = 'secret'\r\n"
      "[connection.tls]\r\nca_file = 'ca'\r\ncert_file = '/c'\r\nkey_file = '/k'\r\n"
      "server_name = 'n'\r\n[client]\r\nretry_interval_ms = 2\r\nmax_wait_ms = 3\r\n"
      "absent_ttl_seconds = 4\r\nwindow = 5\r\nmax_backlog = 6\r\n"
      "[markers]\r\nservers = ['m']\r\nttl_seconds = 7\r\n[invalidator]\r\nanything = 1\r\n"));
  EXPECT_EQ(config.clusters.at(0).servers.at(0).address.host, "one");
  EXPECT_THAT(config.connection, ::testing::FieldsAre(1ms, ::testing::_, "app", "open sesame"));
  EXPECT_THAT(config.connection.tls.value(),
              ::testing::FieldsAre((folder.path() / "ca").string(), "/c", "/k", "n"));
  EXPECT_THAT(config.client, ::testing::FieldsAre("", 2ms, 3ms, 4s, 5, 6));
  EXPECT_EQ(config.markers.value().ttl, 7s);
}

TEST(ConfigFile, NamesEachMistake) {
  const std::string pool = "[[regional_pools]]\nservers = ['r']\n";
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "there is no cluster"},
      {"\xff\xfe[", "UTF-16"},
      {"\n[clusters.a\n", "pools.toml: line 2: "},
      {"[clusters.a]\nServers = []", "line 2: unknown key \"Servers\" in [clusters.a]"},
      {"[clusters.a]\nservers = 'one'", "line 2: servers must be a list"},
      {"[clusters.a]\nservers = []", "\"a\" has no servers"},
      {"[clusters.a]\nservers = ['one:x']", "line 2: bad address \"one:x\""},
      {"[clusters.a]\nservers = ['one', 'one:11211']", "twice"},
      {"[clusters.a]\nservers = [{address = 'one', weight = 0}]", "weight must be a whole number"},
      {"[[clusters]]\nservers = ['one']", "[clusters.NAME]"},
      {kOneCluster + "gutter = ['one']", "both in a gutter and in a pool"},
      {kOneCluster + "[clients]", "line 3: unknown key \"clients\""},
      {kOneCluster + "[client]\ncluster = 'b'", "no cluster \"b\"; the clusters are \"a\""},
      {kOneCluster + "[connection]\ntimeout_ms = 0.5", "line 4: timeout_ms must be a whole"},
      {kOneCluster + "[connection]\npassword_file = 'none'", "none: No such file"},
      {kOneCluster + pool, "the prefix \"\""},
      {kOneCluster + pool + "prefix = 'p'\n" + pool + "prefix = 'p'", "two pools have the prefix"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(message_of<ConfigError>([&] { load(mistake.first); }), HasSubstr(mistake.second));
  }
  EXPECT_THAT(message_of<ConfigError>([] { Config::load("/no/such"); }), HasSubstr("No such file"));
}

TEST(ConfigFile, AClientMustKnowItsCluster) {
  const Config config = load(kOneCluster + "[clusters.b]\nservers = ['two']");
  EXPECT_THAT(message_of<ConfigError>([&] { Client{config}; }), HasSubstr("which cluster"));
}

TEST(Config, ReadsThePlacementOrSaysWhatIsWrongWithIt) {
  const TempFolder folder;
  const auto load = [&folder](const std::string& top, const std::string& end = "") {
    return Config::load(
        folder.write("pools.toml", top + "\n[clusters.a]\nservers = ['a']\n" + end));
  };
  EXPECT_EQ(load("").placement, std::nullopt);
  EXPECT_EQ(load("placement = 'PHP-Memcached'").placement, Scheme::kLibmemcached);
  EXPECT_THAT(message_of<ConfigError>([&] { load("placement = 'modula'"); }),
              HasSubstr("line 1: unknown placement"));
  EXPECT_THAT(message_of<ConfigError>([&] { load("", "placement = 'ketama'"); }),
              HasSubstr("goes at the top"));
  EXPECT_THAT(message_of<ConfigError>([&] {
                load("placement = 'pylibmc'", "also_invalidate = [{address = 'b', weight = 2}]");
              }),
              HasSubstr("only ketama"));
}

TEST(Keys, EveryForbiddenByteIsFoundInEveryPosition) {
  for (std::size_t size = 1; size <= 25; ++size) {
    for (std::size_t position = 0; position < size; ++position) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string key(size, 'k');
        key[position] = static_cast<char>(byte);
        ASSERT_EQ(is_valid_key(key), byte != ' ' && byte != '\r' && byte != '\n' && byte != 0);
      }
    }
  }
}

}  // namespace
}  // namespace memlease::testing
