#include "demo/region.hpp"

#include <fmt/core.h>

namespace memlease::demo {

Region::Region(const Parts& parts)
    : parts_(parts),
      east_{start_east_server(), start_east_server()},
      gutter_({"--gutter"}),
      east_client_(client_of("east")),
      west_client_(client_of("west")) {}

std::string Region::pool_file() const {
  // The timeout is long so that a busy machine does not pass for a failed server.
  std::string file = fmt::format(
      "[connection]\ntimeout_ms = 10000\n[clusters.west]\nservers = ['{}']\n"
      "[clusters.east]\nservers = ['{}', '{}']\n",
      west_.address(), east_[0].address(), east_[1].address());
  if (parts_.gutter) file += fmt::format("gutter = ['{}']\n", gutter_.address());
  if (parts_.markers) file += fmt::format("[markers]\nservers = ['{}']\n", markers_.address());
  return file;
}

testing::Daemon Region::start_east_server() const {
  if (parts_.warm_up) return testing::Daemon({"--warm-from", west_.address()});
  return testing::Daemon();
}

Client Region::client_of(const std::string& cluster) const {
  const testing::TempFolder folder;
  const Config config = Config::load(
      folder.write("pools.toml", pool_file() + fmt::format("[client]\ncluster = '{}'", cluster)));
  return Client(config, [](std::string_view) {});  // Servers fail here only on purpose.
}

}  // namespace memlease::demo
