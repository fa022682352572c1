#include "net/endpoint.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/encoding.hpp"

namespace memlease {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Takes "NAME[value]:" or "NAME_value_:".
std::optional<std::string_view> take_label(std::string_view& text, const std::string& name) {
  for (const auto& [open, close] : {std::pair("[", "]:"), std::pair("_", "_:")}) {
    const std::size_t end = text.find(close);
    if (!text.starts_with(name + open) || end == text.npos) continue;
    const std::string_view value = text.substr(0, end).substr(std::min(end, name.size() + 1));
    text.remove_prefix(end + 2);
    return value;
  }
  return std::nullopt;
}

SocketName name_from(int socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  if (ask(socket, address, &size) != 0) return {"unknown", "", ""};
  if (storage.ss_family == AF_UNIX) {
    return {"unix", as_word(reinterpret_cast<sockaddr_un*>(&storage)->sun_path), ""};
  }
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {storage.ss_family == AF_INET6 ? "tcp6" : "tcp", host.data(), port.data()};
}

}  // namespace

HostAndPort parse_host_and_port(std::string_view text) {
  if (const std::optional<HostAndPort> parsed = HostAndPort::parse(text)) return *parsed;
  throw std::runtime_error(fmt::format("'{}' is not HOST, HOST:PORT or [IPV6]:PORT", text));
}

Endpoint Endpoint::parse(std::string_view text) {
  Endpoint endpoint;
  if (take_prefix(text, "notls:")) endpoint.tls = Tls::kOff;
  if (take_prefix(text, "btls:")) endpoint.tls = Tls::kNoClientCertificate;
  if (take_prefix(text, "mtls:")) endpoint.tls = Tls::kClientCertificate;
  take_label(text, "tag");
  if (const auto name = take_label(text, "proto")) {
    if (name != "ascii" && name != "binary" && name != "negotiating") {
      throw std::runtime_error(fmt::format("proto[{}] is not ascii, binary or negotiating", *name));
    }
    endpoint.protocol = name == "ascii"    ? Protocol::kText
                        : name == "binary" ? Protocol::kBinary
                                           : Protocol::kAuto;
  }
  take_label(text, "tag");
  endpoint.address = parse_host_and_port(text);
  return endpoint;
}

SocketName SocketName::local(int socket) { return name_from(socket, getsockname); }
SocketName SocketName::peer(int socket) { return name_from(socket, getpeername); }

std::string SocketName::text() const {
  if (port.empty()) return fmt::format("{}:{}", transport, host);
  return transport == "tcp6" ? fmt::format("tcp6:[{}]:{}", host, port)
                             : fmt::format("tcp:{}:{}", host, port);
}

}  // namespace memlease
