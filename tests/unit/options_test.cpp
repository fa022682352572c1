#include "daemon/options.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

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
  for (const char* flag : {"-m2048", "-m 2g", "-m 2048M", "--memory-limit=2GB"}) {
    EXPECT_EQ(parse_options({flag})->cache.memory_limit, std::size_t{2} << 30) << flag;
  }
}

TEST(Options, AutoLeaseTakesAnyNumberOfPrefixes) {
  using Prefixes = std::vector<std::string>;
  EXPECT_EQ(parse_options({"--auto-lease", "-v"})->cache.auto_lease_prefixes, Prefixes{""});
  EXPECT_EQ(parse_options({"--auto-lease=a:", "--auto-lease=b,"})->cache.auto_lease_prefixes,
            (Prefixes{"a:", "b,"}));
  EXPECT_EQ(parse_options({"--lease-timeout", "0.25"})->cache.leases.timeout, 250ms);
}

TEST(Options, AFaultIsNamed) {
  using Case = std::pair<std::vector<std::string>, const char*>;
  for (const Case& bad : std::vector<Case>{{{"-m", "lots"}, "lots"},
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

}  // namespace
}  // namespace memlease
