#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include <chrono>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "interrupt.hpp"
#include "memlease/address.hpp"
#include "memlease/error.hpp"

namespace memlease::client {

using Clock = std::chrono::steady_clock;

// The peer closed or reset an established connection.
class ConnectionClosed : public ServerError {
 public:
  using ServerError::ServerError;
};

// A stream socket on which no call waits without a limit. Failures throw ServerError, and nothing
// raises SIGPIPE.
class Socket {
 public:
  // Whether a read first waits a few milliseconds. That catches most replies with no poll(), which
  // saves one of a request's three system calls.
  enum class Pause { kNone, kBrief };

  // Resolves the address and starts to connect, so that several sockets can connect at once.
  // `check` must outlive the socket.
  Socket(const Address& address, std::chrono::milliseconds timeout, const InterruptCheck& check);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Waits for the connection, trying each of the host's addresses in turn.
  void finish_connecting();

  // Each returns the number of bytes moved: 0 if it would have to wait.
  std::size_t try_send(std::span<iovec> pieces) const;
  std::size_t try_receive(std::span<char> space, Pause pause = Pause::kNone) const;

  // Makes closing reset the connection, dropping whatever has not been sent.
  void reset_on_close() const;

  // Waits for any of the poll() `events`. Returns false if none has come by the deadline.
  bool wait(short events, Clock::time_point deadline) const;

 private:
  struct Endpoint {
    sockaddr_storage address;
    socklen_t size;
  };

  static std::vector<Endpoint> resolve(const Address& address);
  void start_next_endpoint();

  std::vector<Endpoint> untried_;
  std::chrono::milliseconds timeout_;
  const InterruptCheck& interrupt_check_;
  Clock::time_point connect_deadline_;
  int connect_error_ = 0;
  int descriptor_ = -1;
};

}  // namespace memlease::client
