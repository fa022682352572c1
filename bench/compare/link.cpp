#include "link.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

namespace memlease::load {
namespace {

template <typename Address>
int connect_to(int family, const Address& address) {
  const int connected = socket(family, SOCK_STREAM, 0);
  require(connect(connected, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "no server");
  const int on = 1;
  const timeval patience{20, 0};
  setsockopt(connected, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(connected, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(connected, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  return connected;
}

int connect_to_server(const Settings& settings) {
  if (const std::string path = settings.text("unix"); !path.empty()) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return connect_to(AF_UNIX, address);
  }
  const auto port = static_cast<std::uint16_t>(settings.count("port", 11211));
  return connect_to(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}});
}

// The size in "VA <size>", "VALUE <key> <flags> <size>" or "LVALUE <key> <token> <flags> <size>".
std::optional<std::size_t> value_size(std::string_view line) {
  int skipped = line.starts_with("VA ")       ? 1
                : line.starts_with("VALUE ")  ? 3
                : line.starts_with("LVALUE ") ? 4
                                              : 0;
  if (skipped == 0) return std::nullopt;
  for (; skipped > 0; --skipped) line.remove_prefix(line.find(' ') + 1);
  std::size_t size = 0;
  std::from_chars(line.data(), line.data() + line.size(), size);
  return size;
}

}  // namespace

Link::Link(const Settings& settings) : socket_(connect_to_server(settings)) {
  if (settings.count("tls", 0) == 0) return;
  static SSL_CTX* const context = SSL_CTX_new(TLS_client_method());
  tls_.reset(SSL_new(context));
  require(SSL_set_fd(tls_.get(), socket_) == 1 && SSL_connect(tls_.get()) == 1, "no TLS handshake");
  buffer_.resize(4 * SSL3_RT_MAX_PLAIN_LENGTH);
}

Link::~Link() { close(socket_); }

void Link::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                              : ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    require(sent > 0, "cannot send");
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void Link::receive() {
  std::size_t filled = unread_.size();
  if (filled != 0 && unread_.data() != buffer_.data())
    std::memmove(buffer_.data(), unread_.data(), filled);
  // With half of it free, a whole TLS record fits, so none is left hidden from epoll.
  if (2 * filled > buffer_.size()) buffer_.resize(2 * buffer_.size());
  const std::size_t room = buffer_.size() - filled;
  const ssize_t got = tls_ ? SSL_read(tls_.get(), &buffer_[filled], static_cast<int>(room))
                           : recv(socket_, &buffer_[filled], room, 0);
  require(got > 0, "the connection was lost");
  filled += static_cast<std::size_t>(got);
  if (filled == buffer_.size()) buffer_.resize(2 * filled);
  unread_ = {buffer_.data(), filled};
}

std::optional<Reply> Link::take_reply() {
  if (unread_.starts_with('\x81')) return take_packet();
  const std::size_t end = unread_.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  Reply reply{unread_.substr(0, end - 1), std::nullopt, true};
  std::size_t used = end + 1;
  if (const std::optional<std::size_t> size = value_size(reply.line)) {
    if (unread_.size() < used + *size + 2) return std::nullopt;
    reply.value = unread_.substr(used, *size);
    reply.ends_request = reply.line.starts_with("VA ");
    used += *size + 2;
  }
  unread_.remove_prefix(used);
  return reply;
}

std::optional<Reply> Link::take_packet() {
  constexpr std::size_t kHeader = 24;
  constexpr std::size_t kFlags = 4;
  if (unread_.size() < kHeader) return std::nullopt;
  std::uint32_t body = 0;
  std::memcpy(&body, &unread_[8], sizeof body);
  body = ntohl(body);
  if (unread_.size() < kHeader + body) return std::nullopt;
  require(unread_[6] == 0 && unread_[7] == 0, "a miss or an error");
  Reply reply{{}, std::nullopt, true};
  if (unread_[1] == 0) reply.value = unread_.substr(kHeader + kFlags, body - kFlags);
  unread_.remove_prefix(kHeader + body);
  return reply;
}

}  // namespace memlease::load
