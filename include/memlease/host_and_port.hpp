#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace memlease {

struct HostAndPort {
  // Reads "host", "host:port", "[v6]", "[v6]:port" or a bare IPv6 address. Nothing if it is none.
  static std::optional<HostAndPort> parse(std::string_view text);

  std::string host;
  std::optional<std::uint16_t> port;
};

}  // namespace memlease
