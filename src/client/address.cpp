#include "memlease/address.hpp"

#include <algorithm>
#include <cctype>

#include "memlease/error.hpp"
#include "memlease/host_and_port.hpp"
#include "text.hpp"

namespace memlease {
namespace {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

bool is_host_character(unsigned char c) {
  return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == ':' || c == '%';
}

}  // namespace

Address Address::parse(std::string_view text) {
  text = trim(text);
  if (text.starts_with('/')) return {.host = std::string(text), .port = 0};

  // In a list of servers, a bare IPv6 address is too easily taken for one with a port.
  const std::optional<HostAndPort> parsed = HostAndPort::parse(text);
  if (!parsed || parsed->port == 0 || !std::ranges::all_of(parsed->host, is_host_character) ||
      (parsed->host.find(':') != std::string::npos && !text.starts_with('['))) {
    throw ConfigError("bad address " + client::quote(text) +
                      ": write HOST, HOST:PORT, [IPV6]:PORT or /PATH, with a port of 1 to 65535");
  }
  return {.host = parsed->host, .port = parsed->port.value_or(kDefaultPort)};
}

std::string Address::to_string() const {
  if (is_unix_socket()) return host;
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return (is_ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace memlease
