#include "protocol/udp_frame.hpp"

#include <boost/endian/arithmetic.hpp>

#include "base/bytes.hpp"

namespace memlease::udp {
namespace {

struct Header {
  boost::endian::big_uint16_t id;
  boost::endian::big_uint16_t sequence;
  boost::endian::big_uint16_t count;
  boost::endian::big_uint16_t reserved;
};

constexpr std::size_t kMaxPayload = 1400 - sizeof(Header);

}  // namespace

std::optional<Request> parse(std::string_view datagram) {
  if (datagram.size() < sizeof(Header)) return std::nullopt;
  const auto header = load<Header>(datagram.data());
  return Request{header.id, header.count == 1, datagram.substr(sizeof(Header))};
}

std::vector<std::string> frame(std::uint16_t id, std::string_view reply) {
  std::vector<std::string> datagrams((reply.size() + kMaxPayload - 1) / kMaxPayload);
  for (std::size_t i = 0; i < datagrams.size(); ++i) {
    const Header header{id, static_cast<std::uint16_t>(i),
                        static_cast<std::uint16_t>(datagrams.size()), 0};
    datagrams[i].assign(reinterpret_cast<const char*>(&header), sizeof header);
    datagrams[i].append(reply.substr(i * kMaxPayload, kMaxPayload));
  }
  return datagrams;
}

}  // namespace memlease::udp
