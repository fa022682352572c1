#pragma once

#include <array>

namespace memlease {

// Bounds the kernel memory that replies to clients who do not read can take.
//
// A client may send a long pipeline before it reads anything, and would wait for ever once its
// replies filled the queue. So a few sockets at a time may queue all that the kernel allows.
class SendQueues {
 public:
  // Gives a TCP socket, and those accepted from it, the usual short queue.
  static void shorten(int socket);

  // Does nothing if the long queues are all in use.
  void lengthen(int socket);
  // Call before the socket is closed.
  void forget(int socket);

 private:
  static constexpr int kNone = -1;

  std::array<int, 4> long_{kNone, kNone, kNone, kNone};
};

}  // namespace memlease
