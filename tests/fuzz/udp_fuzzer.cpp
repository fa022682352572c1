// Datagrams in any protocol. The first byte picks the server's options, and a '~' ends a datagram.

#include "session/datagram.hpp"
#include "target.hpp"
#include "violation.hpp"

namespace memlease::fuzz {
namespace {

void check_frames(std::string_view request, const std::vector<std::string>& replies) {
  constexpr std::size_t kHeader = 8;
  constexpr std::size_t kMaxDatagram = 1400;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    std::string_view reply = replies[i];
    checks::require(reply.size() > kHeader && reply.size() <= kMaxDatagram, "a frame of {} bytes",
                    reply.size());
    checks::require(reply.starts_with(request.substr(0, 2)), "a frame has another request's id");
    reply.remove_prefix(2);
    for (const std::size_t expected : {i, replies.size()}) {
      const unsigned high = take_byte(reply);
      checks::require((high << 8 | take_byte(reply)) == expected, "a frame is misnumbered");
    }
  }
}

}  // namespace

void run(std::string_view input) {
  Target target(take_byte(input));
  target.populate();
  while (!input.empty()) {
    // A copy of its own, so that a read past its end is caught.
    const std::vector<char> bytes(input.begin(), std::ranges::find(input, '~'));
    const std::string_view datagram(bytes.data(), bytes.size());
    check_frames(datagram, answer_datagram(target.context(), Protocol::kAuto, datagram));
    input.remove_prefix(std::min(datagram.size() + 1, input.size()));
    target.clock.advance(std::chrono::milliseconds(300));
  }
  target.audit();
}

}  // namespace memlease::fuzz
