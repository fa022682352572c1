#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memlease/config.hpp"
#include "socket.hpp"
#include "tls.hpp"

namespace memlease::client {

// Connection options, checked and with their files loaded. Must outlive its channels.
struct ChannelSettings {
  explicit ChannelSettings(const ConnectionOptions& options);  // Throws ConfigError.

  std::chrono::milliseconds timeout;
  std::string credentials;  // "user password", or empty.
  std::optional<TlsContext> tls;
};

// A buffered connection that carries lines and data blocks. Failures throw ServerError, after which
// its place in the stream is unknown and it must be dropped. Not thread-safe.
class Channel {
 public:
  // Starts to connect. The first flush() finishes that, with TLS and authentication.
  Channel(const Address& address, const ChannelSettings& settings);
  ~Channel();

  std::string& output() { return output_; }

  // Sends the output. The server may then be silent for the timeout plus `patience`.
  void flush(std::chrono::milliseconds patience = {});

  // The next line, without its end. Valid until the next call.
  std::string_view read_line();

  // The next `size` bytes, which CR LF must follow.
  std::string read_block(std::size_t size);

  // Whether `error` means only that the server had closed this connection while it lay idle.
  bool was_stale(const ServerError& error) const;

  // Says that every reply has been read. Throws if the server sent more.
  void finish();

 private:
  void establish();
  void transmit(std::string_view plain);
  void send_raw(std::string_view bytes);
  void await(short events);
  void receive();
  bool try_receive(Socket::Pause pause = Socket::Pause::kNone);
  std::string_view unread() const { return {input_.data() + begin_, end_ - begin_}; }

  const ChannelSettings& settings_;
  Socket socket_;
  std::optional<TlsSession> tls_;
  bool established_ = false;
  bool awaiting_reply_ = false;
  bool idle_ = false;  // It has finished an exchange, and heard nothing since.

  std::chrono::milliseconds max_silence_;
  Clock::time_point last_progress_;

  std::string output_;
  std::vector<char> input_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace memlease::client
