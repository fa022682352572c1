// Changing a pool's servers in a rolling deploy, by the steps of docs/fleet.md.

#include <array>

#include "helpers.hpp"
#include "memlease/sweep.hpp"

namespace memlease::testing {
namespace {

using Servers = std::vector<Server>;

class ServerChange : public ::testing::TestWithParam<Scheme> {
 protected:
  Config config_of(const Servers& servers, const Servers& also_invalidate = {}) const {
    Config config = config_for(daemons_[0]);
    config.placement = GetParam();
    config.clusters[0].servers = servers;
    config.clusters[0].also_invalidate = also_invalidate;
    return config;
  }

  // Clients of the two files take turns to write, and both must always read the latest rows.
  void run_side_by_side(const Config& before, const Config& after) {
    std::array clients = {Client(before), Client(after)};
    const auto loader = [this](const auto& keys, Source) {
      return std::vector<Value>(keys.size(), std::to_string(version_));
    };
    const auto read_all = [&] {
      for (Client& reader : clients) {
        EXPECT_THAT(reader.get_or_fill(keys_, 0s, loader),
                    ::testing::Each(std::to_string(version_)));
      }
    };
    read_all();
    for (Client& writer : clients) {
      ++version_;
      EXPECT_TRUE(writer.invalidate(keys_).ok());
      read_all();
      ++version_;
      for (const auto& key : keys_) EXPECT_TRUE(writer.set(key, std::to_string(version_), 0s).ok());
      read_all();
    }
  }

  void change(const Servers& from, const Servers& to) {
    run_side_by_side(config_of(from), config_of(from, to));
    for (const Daemon& daemon : daemons_) {
      Connection connection = connect_to(daemon);
      sweep(config_of(from, to), connection);
    }
    EXPECT_THAT(Client(config_of(from)).get(keys_), ::testing::Each(::testing::Ne(std::nullopt)));
    run_side_by_side(config_of(from, to), config_of(to, from));
    run_side_by_side(config_of(to, from), config_of(to));
  }

  const std::array<Daemon, 4> daemons_;
  const std::vector<std::string> keys_ = numbered_keys(100);
  int version_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, ServerChange,
                         ::testing::Values(Scheme::kKetama, Scheme::kPymemcache,
                                           Scheme::kLibmemcached));

TEST_P(ServerChange, AddingAndThenRemovingOneLeavesNothingStale) {
  const Servers three = {server_of(daemons_[0]), server_of(daemons_[1]), server_of(daemons_[2])};
  Servers four = three;
  four.push_back(server_of(daemons_[3]));
  change(three, four);
  change(four, three);
  change(three, four);
}

TEST(Sweep, NeedsToKnowThePlacement) {
  Connection connection(Address{"127.0.0.1"});
  EXPECT_THROW(sweep(Config::for_servers({{"a"}}), connection), ConfigError);
}

}  // namespace
}  // namespace memlease::testing
