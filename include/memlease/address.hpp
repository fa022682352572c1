#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace memlease {

inline constexpr std::uint16_t kDefaultPort = 11211;

// Where a server listens.
struct Address {
  std::string host;  // A name, an IP address, or the absolute path of a Unix socket.
  std::uint16_t port = kDefaultPort;

  // Reads "host", "host:port", "[::1]:port" or "/path/to/socket". Throws ConfigError.
  static Address parse(std::string_view text);

  bool is_unix_socket() const { return host.starts_with('/'); }
  std::string to_string() const;

  bool operator==(const Address&) const = default;
};

}  // namespace memlease
