#include "daemon/options.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/container.hpp"
#include "support/temp_folder.hpp"

namespace memlease {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Options, DefaultsAreSmallAndPrivate) {
  const Options options = *parse_options({});
  EXPECT_EQ(options.cache.memory_limit, 64U << 20);
  EXPECT_EQ(options.server.endpoints.front().address.host, "127.0.0.1");
  EXPECT_EQ(options.server.udp_port, ServerOptions::kNoPort);
  EXPECT_NE(options.cache.seed, parse_options({})->cache.seed);
}

TEST(Options, SizesAreReadAsPeopleWriteThem) {
  for (const char* flag :
       {"-m2048", "-m 2g", "-m 2048M", "--memory-limit=2GB", "-m 2048.9", "-m 2.0g"}) {
    EXPECT_EQ(parse_options({flag})->cache.memory_limit, std::size_t{2} << 30) << flag;
  }
}

TEST(Options, AutoLeaseTakesAnyNumberOfPrefixes) {
  using Prefixes = std::vector<std::string>;
  EXPECT_EQ(parse_options({"--auto-lease", "-v"})->cache.auto_lease_patterns, Prefixes{""});
  EXPECT_EQ(parse_options({"--auto-lease=a:", "--auto-lease=b,"})->cache.auto_lease_patterns,
            (Prefixes{"a:", "b,"}));
  EXPECT_EQ(parse_options({"--lease-timeout", "0.25"})->cache.leases.timeout, 250ms);
}

TEST(Options, AFaultIsNamed) {
  using Case = std::pair<std::vector<std::string>, const char*>;
  for (const Case& bad : std::vector<Case>{{{"-m", "lots"}, "lots"},
                                           {{"-m", "1.2.3"}, "1.2.3"},
                                           {{"-m", "."}, "not a size"},
                                           {{"--auto-lease", "user:"}, "--auto-lease=user:"},
                                           {{"-I", "33m"}, "half of -m"},
                                           {{"-o", "ext_path=/x:1G"}, "ext_path"},
                                           {{"-U", "1", "-Y", "file"}, "UDP"},
                                           {{"--gutter", "--warm-from", "a:1"}, "--gutter"},
                                           {{"-l", "a:99999"}, "a:99999"}}) {
    EXPECT_THAT([&] { parse_options(bad.first); },
                ThrowsMessage<std::runtime_error>(HasSubstr(bad.second)));
  }
}

TEST(Endpoint, ReadsMemcachedsPrefixes) {
  const Endpoint endpoint = Endpoint::parse("mtls:proto[binary]:tag[x]:[::1]:5");
  EXPECT_EQ(endpoint.tls, Endpoint::Tls::kClientCertificate);
  EXPECT_EQ(endpoint.protocol, Protocol::kBinary);
  EXPECT_EQ(std::tie(endpoint.address.host, endpoint.address.port), std::tuple("::1", 5));
  EXPECT_FALSE(Endpoint::parse("::1").address.port);
}

ContainerLimits limits_of(std::initializer_list<std::pair<std::string, const char*>> files) {
  const testing::TempFolder root;
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    root.write(name, content);
  }
  return ContainerLimits::read(root.path());
}

TEST(ContainerLimits, TheTightestGroupAboveTheProcessCounts) {
  const ContainerLimits limits = limits_of({{"proc/self/cgroup", "0::/pod/app\n"},
                                            {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                                            {"sys/fs/cgroup/pod/memory.max", "9000\n"},
                                            {"sys/fs/cgroup/pod/app/cpu.max", "max 100000\n"},
                                            {"sys/fs/cgroup/pod/app/memory.max", "5000\n"},
                                            {"sys/fs/cgroup/other/memory.max", "1000\n"}});
  EXPECT_EQ(limits.cores, 3U);
  EXPECT_EQ(limits.memory, 5000U);
}

TEST(ContainerLimits, VersionOneIsReadWhereOnlyTheOwnGroupIsMounted) {
  const ContainerLimits limits =
      limits_of({{"proc/self/cgroup", "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n"},
                 {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                 {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                 {"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"}});
  EXPECT_EQ(limits.cores, 1U);
  EXPECT_EQ(limits.memory, 7000U);
}

TEST(ContainerLimits, NoLimitIsNone) {
  const ContainerLimits limits =
      limits_of({{"sys/fs/cgroup/memory.max", "max\n"},
                 {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                 {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                 {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"}});
  EXPECT_FALSE(limits.cores || limits.memory);
}

}  // namespace
}  // namespace memlease
