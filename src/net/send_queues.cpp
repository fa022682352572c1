#include "net/send_queues.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <climits>

namespace memlease {
namespace {

constexpr int kShortQueue = 256 * 1024;

bool limit_queue(int socket, int bytes) {
  return setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &bytes, sizeof bytes) == 0;
}

int queued_bytes(int socket) {
  int bytes = 0;
  ioctl(socket, SIOCOUTQNSD, &bytes);
  return bytes;
}

}  // namespace

void SendQueues::shorten(int socket) { limit_queue(socket, kShortQueue); }

void SendQueues::lengthen(int socket) {
  if (std::ranges::find(long_, socket) != long_.end()) return;
  auto* const place = std::ranges::find_if(
      long_, [](int holder) { return holder == kNone || queued_bytes(holder) < kShortQueue; });
  if (place == long_.end() || !limit_queue(socket, INT_MAX)) return;
  if (*place != kNone) shorten(*place);
  *place = socket;
}

void SendQueues::forget(int socket) { std::ranges::replace(long_, socket, kNone); }

}  // namespace memlease
