#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/endpoint.hpp"
#include "net/tls_context.hpp"

namespace memlease {

struct ServerOptions {
  static constexpr int kNoPort = 0;
  static constexpr int kAnyPort = -1;

  std::vector<Endpoint> endpoints;
  int tcp_port = 11211;
  int udp_port = kNoPort;
  std::string unix_socket;  // If set, the only listener.
  unsigned unix_mode = 0700;
  int backlog = 1024;
  Protocol protocol = Protocol::kAuto;
  std::size_t max_connections = 1024;
  Duration idle_timeout{};
  bool times_service = false;

  std::optional<HostAndPort> warm_from;
  Duration warm_for = std::chrono::hours(1);
};

}  // namespace memlease
