#include "socket.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <memory>
#include <string>
#include <system_error>

namespace memlease::client {
namespace {

constexpr std::int64_t kInterruptCheckMs = 50;

std::string describe(int error) { return std::generic_category().message(error); }

// The bytes that send() or recv() moved.
std::size_t bytes_moved(ssize_t result) {
  if (result >= 0) return static_cast<std::size_t>(result);
  if (errno == EAGAIN || errno == EINTR) return 0;
  throw ConnectionClosed("the connection was lost: " + describe(errno));
}

}  // namespace

Socket::Socket(const Address& address, std::chrono::milliseconds timeout,
               const InterruptCheck& check)
    : untried_(resolve(address)), timeout_(timeout), interrupt_check_(check) {
  start_next_endpoint();
}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::vector<Socket::Endpoint> Socket::resolve(const Address& address) {
  std::vector<Endpoint> endpoints;
  const auto add = [&endpoints](const void* raw, socklen_t size) {
    endpoints.push_back({.size = size});
    std::memcpy(&endpoints.back().address, raw, size);
  };
  if (address.is_unix_socket()) {
    sockaddr_un local{.sun_family = AF_UNIX};
    if (address.host.size() >= sizeof local.sun_path) throw ServerError("the path is too long");
    address.host.copy(local.sun_path, address.host.size());
    add(&local, sizeof local);
    return endpoints;
  }

  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  const std::string port = std::to_string(address.port);
  if (const int error = getaddrinfo(address.host.c_str(), port.c_str(), &hints, &list)) {
    throw ServerError(std::string("cannot resolve the name: ") + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(list, freeaddrinfo);
  for (; list != nullptr; list = list->ai_next) add(list->ai_addr, list->ai_addrlen);
  return endpoints;
}

void Socket::start_next_endpoint() {
  const Endpoint endpoint = untried_.front();
  untried_.erase(untried_.begin());
  if (descriptor_ >= 0) close(descriptor_);
  connect_deadline_ = Clock::now() + timeout_;
  descriptor_ = socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const auto* address = reinterpret_cast<const sockaddr*>(&endpoint.address);
  const bool connected = descriptor_ >= 0 && connect(descriptor_, address, endpoint.size) == 0;
  connect_error_ = connected ? 0 : errno;
}

void Socket::finish_connecting() {
  while (true) {
    if (connect_error_ == EINPROGRESS) {
      connect_error_ = ETIMEDOUT;
      socklen_t size = sizeof connect_error_;
      if (wait(POLLOUT, connect_deadline_)) {
        getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &connect_error_, &size);
      }
    }
    if (connect_error_ == 0) break;
    if (untried_.empty()) throw ServerError("cannot connect: " + describe(connect_error_));
    start_next_endpoint();
  }
  const timeval briefly{.tv_usec = 10'000};
  if (setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &briefly, sizeof briefly) == 0) {
    fcntl(descriptor_, F_SETFL, 0);  // Blocking, but only for calls without MSG_DONTWAIT.
  }
  const int on = 1;  // Keep-alive stops a firewall from forgetting an idle connection.
  const int idle_seconds = 60;
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(descriptor_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  setsockopt(descriptor_, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
}

std::size_t Socket::try_send(std::span<iovec> pieces) const {
  constexpr int kFlags = MSG_NOSIGNAL | MSG_DONTWAIT;
  if (pieces.size() == 1) {
    return bytes_moved(send(descriptor_, pieces[0].iov_base, pieces[0].iov_len, kFlags));
  }
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = std::min<std::size_t>(pieces.size(), IOV_MAX);
  return bytes_moved(sendmsg(descriptor_, &message, kFlags));
}

std::size_t Socket::try_receive(std::span<char> space, Pause pause) const {
  const int flags = pause == Pause::kNone ? MSG_DONTWAIT : 0;
  const ssize_t result = recv(descriptor_, space.data(), space.size(), flags);
  if (result == 0) throw ConnectionClosed("the server closed the connection");
  return bytes_moved(result);
}

void Socket::reset_on_close() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool Socket::wait(short events, Clock::time_point deadline) const {
  const bool is_interruptible = interrupt_check_ && !Uninterrupted::is_active();
  const std::int64_t slice = is_interruptible ? kInterruptCheckMs : INT_MAX;
  pollfd request{.fd = descriptor_, .events = events};
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int ready = poll(&request, 1, static_cast<int>(std::clamp<int64_t>(left, 0, slice)));
    if (ready > 0 || (ready == 0 && left <= slice)) return ready > 0;
    if (ready < 0 && errno != EINTR) throw ServerError("cannot poll: " + describe(errno));
    if (is_interruptible) interrupt_check_();
  }
}

}  // namespace memlease::client
