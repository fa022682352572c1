#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "inbox.hpp"
#include "memlease/config.hpp"
#include "socket.hpp"
#include "tls.hpp"

namespace memlease::client {

// Connection options, checked and with their files loaded. Must outlive its channels.
struct ChannelSettings {
  // Throws ConfigError.
  explicit ChannelSettings(const ConnectionOptions& options, InterruptCheck check = {});

  std::chrono::milliseconds timeout;
  InterruptCheck interrupt_check;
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

  // Adds a data block and its CR LF to the output. `block` must last until the flush.
  void write_block(std::string_view block);

  // Sends the output. The server may then be silent for the timeout plus `patience`.
  void flush(std::chrono::milliseconds patience = {});

  // The next line, without its end. Valid until the next call.
  std::string_view read_line();

  // The next `size` bytes, which CR LF must follow. Valid until the next call.
  std::string_view read_block(std::size_t size);

  // Between these two, replies are received into `inbox`, where those that are read then stay.
  void keep_replies_in(Inbox& inbox);
  void stop_keeping_replies();

  // Whether the server knows the lease commands, once one has been tried. That is learnt anew on
  // each connection, since memleased may have taken memcached's place.
  std::optional<bool> has_leases() const { return has_leases_; }
  void set_has_leases(bool has_leases) { has_leases_ = has_leases; }

  // Whether `error` means only that the server had closed this connection while it lay idle.
  bool was_stale(const ServerError& error) const;

  // Says that every reply has been read. Throws if the server sent more.
  void finish();

 private:
  void establish();
  void transmit(std::string_view plain);
  void send_with_blocks();
  void send_raw(std::string_view bytes);
  void send_raw(std::span<iovec> pieces);
  void await(short events);
  void receive();
  bool try_receive(Socket::Pause pause = Socket::Pause::kNone);
  std::string_view unread() const { return input_->unread(); }

  const ChannelSettings& settings_;
  Socket socket_;
  std::optional<TlsSession> tls_;
  std::optional<bool> has_leases_;
  bool established_ = false;
  bool awaiting_reply_ = false;
  bool idle_ = false;  // It has finished an exchange, and heard nothing since.

  std::chrono::milliseconds max_silence_;
  Clock::time_point last_progress_;

  std::string output_;
  std::vector<std::pair<std::size_t, std::string_view>> blocks_;  // Each with its place in output_.
  Inbox own_input_;
  Inbox* input_ = &own_input_;
};

}  // namespace memlease::client
