#include "memlease/host_and_port.hpp"

#include "text.hpp"

namespace memlease {

std::optional<HostAndPort> HostAndPort::parse(std::string_view text) {
  std::string_view host = text;
  std::optional<std::uint16_t> port;
  const std::size_t colon = text.rfind(':');
  if (colon != text.npos && (text.find(':') == colon || text[colon - 1] == ']')) {
    host = text.substr(0, colon);
    port = client::to_number<std::uint16_t>(text.substr(colon + 1));
    if (!port) return std::nullopt;
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) return std::nullopt;
  return HostAndPort{std::string(host), port};
}

}  // namespace memlease
