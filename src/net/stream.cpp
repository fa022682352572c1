#include "net/stream.hpp"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

namespace memlease {
namespace {

// A short transfer shows that the socket is drained, which saves the call that would say so.
Stream::Transfer outcome(ssize_t result, std::span<const iovec> pieces) {
  if (result < 0) {
    if (errno == EINTR) return {0, Stream::State::kReady};
    return {0, errno == EAGAIN ? Stream::State::kDrained : Stream::State::kFailed};
  }
  if (result == 0) return {0, Stream::State::kEnded};
  std::size_t offered = 0;
  for (const iovec& piece : pieces) offered += piece.iov_len;
  const auto size = static_cast<std::size_t>(result);
  return {size, size < offered ? Stream::State::kDrained : Stream::State::kReady};
}

msghdr message_of(std::span<iovec> pieces) {
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return message;
}

}  // namespace

// The usual calls skip libc's wrappers, which spend atomic operations on thread cancellation.
Stream::Transfer Stream::read(std::span<iovec> into) {
  if (into.size() == 1)
    return outcome(
        syscall(SYS_recvfrom, descriptor(), into[0].iov_base, into[0].iov_len, 0, nullptr, nullptr),
        into);
  msghdr message = message_of(into);
  return outcome(recvmsg(descriptor(), &message, 0), into);
}

Stream::Transfer Stream::write(std::span<iovec> from) {
  if (from.size() == 1) {
    return outcome(syscall(SYS_sendto, descriptor(), from[0].iov_base, from[0].iov_len,
                           MSG_NOSIGNAL, nullptr, 0),
                   from);
  }
  const msghdr message = message_of(from);
  return outcome(sendmsg(descriptor(), &message, MSG_NOSIGNAL), from);
}

// TCP also grows the socket's buffer to hold them, as far as net.ipv4.tcp_rmem allows.
void Stream::await_bytes(std::size_t bytes) const {
  const auto mark = static_cast<int>(bytes);
  setsockopt(descriptor(), SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark);
}

std::size_t Stream::unread_bytes() const {
  int bytes = 0;
  ioctl(descriptor(), FIONREAD, &bytes);
  return static_cast<std::size_t>(bytes);
}

}  // namespace memlease
