#include "session/datagram.hpp"

#include "protocol/udp_frame.hpp"

namespace memlease {
namespace {

// Bounds what one small datagram can make the server send.
constexpr std::size_t kMaxReply = 2 * 1024 * 1024;

struct NoWaker final : Waker {
  void wake() override {}
};

}  // namespace

std::vector<std::string> answer_datagram(SessionContext& context, Protocol protocol,
                                         std::string_view datagram) {
  const std::optional<udp::Request> request = udp::parse(datagram);
  if (!request) return {};
  if (!request->whole) {
    return udp::frame(request->id, "SERVER_ERROR multi-packet request not supported\r\n");
  }
  NoWaker waker;
  Session session(context, waker, protocol, -1, false);
  Output output;
  std::string_view input = request->payload;
  Session::Need need = Session::Need::kTurn;
  while (need == Session::Need::kTurn && output.size() <= kMaxReply) {
    const Session::Step step = session.run(input, output, {kMaxReply + 1, kMaxReply + 1});
    input.remove_prefix(step.used);
    need = step.need;
  }
  if (output.size() > kMaxReply) {
    return udp::frame(request->id, "SERVER_ERROR reply too large for UDP\r\n");
  }
  session.output_sent();
  return udp::frame(request->id, output.take_string());
}

}  // namespace memlease
