#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <optional>
#include <vector>

#include "settings.hpp"

namespace memlease::load {

// A line or a binary packet from the server. The views last until the next receive().
struct Reply {
  std::string_view line;  // Empty for a packet.
  std::optional<std::string_view> value;
  bool ends_request;
};

// A blocking connection to `port` on loopback, or to the Unix socket `unix`; by TLS if `tls` is 1.
class Link {
 public:
  explicit Link(const Settings& settings);
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  int descriptor() const { return socket_; }
  void send(std::string_view bytes);
  void receive();
  // Nothing if more must be received first.
  std::optional<Reply> take_reply();

 private:
  std::optional<Reply> take_packet();

  int socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_{nullptr, SSL_free};
  std::vector<char> buffer_ = std::vector<char>(1 << 12);
  std::string_view unread_;
};

}  // namespace memlease::load
