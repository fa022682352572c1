#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// memcached's UDP framing: a request id, a sequence number, a count and a reserved field.
namespace memlease::udp {

struct Request {
  std::uint16_t id;
  bool whole;  // A request must fit one datagram.
  std::string_view payload;
};

std::optional<Request> parse(std::string_view datagram);
std::vector<std::string> frame(std::uint16_t id, std::string_view reply);

}  // namespace memlease::udp
