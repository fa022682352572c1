#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "memlease/host_and_port.hpp"
#include "session/session.hpp"

namespace memlease {

// Throws std::runtime_error if the text is none.
HostAndPort parse_host_and_port(std::string_view text);

// One entry of -l.
struct Endpoint {
  enum class Tls { kDefault, kOff, kNoClientCertificate, kClientCertificate };

  // Reads "[notls:|btls:|mtls:][proto[NAME]:][tag[NAME]:]ADDRESS". Throws std::runtime_error.
  static Endpoint parse(std::string_view text);

  HostAndPort address;
  Tls tls = Tls::kDefault;
  std::optional<Protocol> protocol;
  bool optional = false;  // It is skipped if this machine lacks the address.
};

// The two ends of a socket, as "tcp:1.2.3.4:5", "tcp6:[::1]:5" or "unix:/path".
struct SocketName {
  static SocketName local(int socket);
  static SocketName peer(int socket);
  std::string text() const;

  std::string transport;
  std::string host;
  std::string port;
};

}  // namespace memlease
