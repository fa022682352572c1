#include "memlease/address.hpp"

#include <algorithm>
#include <cctype>

#include "memlease/error.hpp"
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

  std::string_view host = text.substr(0, text.find(':'));
  std::string_view rest = text.substr(host.size());
  if (const std::size_t close = text.find(']');
      text.starts_with('[') && close != std::string_view::npos) {
    host = text.substr(1, close - 1);
    rest = text.substr(close + 1);
  }

  std::uint16_t port = rest.empty() ? kDefaultPort : 0;
  if (rest.starts_with(':')) port = client::to_number<std::uint16_t>(rest.substr(1)).value_or(0);
  if (port == 0 || host.empty() || !std::ranges::all_of(host, is_host_character)) {
    throw ConfigError("bad address " + client::quote(text) +
                      ": write HOST, HOST:PORT, [IPV6]:PORT or /PATH, with a port of 1 to 65535");
  }
  return {.host = std::string(host), .port = port};
}

std::string Address::to_string() const {
  if (is_unix_socket()) return host;
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return (is_ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace memlease
