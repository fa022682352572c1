#include "channel.hpp"

#include <poll.h>

#include <cstring>
#include <utility>

#include "memlease/key.hpp"
#include "text.hpp"

namespace memlease::client {
namespace {

constexpr std::size_t kBufferBytes = 64 * 1024;
constexpr std::size_t kMaxLineBytes = 8 * 1024;

}  // namespace

ChannelSettings::ChannelSettings(const ConnectionOptions& options) : timeout(options.timeout) {
  if (!options.username.empty() || !options.password.empty()) {
    if (!is_valid_key(options.username) || options.password.empty()) {
      throw ConfigError("authentication takes a username with no spaces, and a password");
    }
    credentials = options.username + ' ' + options.password;
  }
  if (options.tls) tls.emplace(*options.tls);
}

Channel::Channel(const Address& address, const ChannelSettings& settings)
    : settings_(settings),
      socket_(address, settings.timeout),
      max_silence_(settings.timeout),
      input_(kBufferBytes) {
  if (settings.tls) tls_.emplace(*settings.tls, address.host);
}

// Otherwise the kernel would go on sending an abandoned write, which could land after the delete
// that is meant to undo it.
Channel::~Channel() {
  if (awaiting_reply_) socket_.reset_on_close();
}

void Channel::flush(std::chrono::milliseconds patience) {
  if (!established_) establish();
  awaiting_reply_ = true;
  max_silence_ = settings_.timeout;
  transmit(output_);
  max_silence_ += patience;
  output_.clear();
  if (output_.capacity() > kBufferBytes) output_.shrink_to_fit();
}

void Channel::establish() {
  socket_.finish_connecting();
  while (tls_ && !tls_->handshake()) {
    send_raw(tls_->take_output());
    await(POLLIN);
    tls_->feed({input_.data(), socket_.try_receive(input_)});
  }
  if (const std::string& credentials = settings_.credentials; !credentials.empty()) {
    // Already expired, so that a server which asks for no password does not cache this one.
    transmit("set memlease:auth 0 -1 " + std::to_string(credentials.size()) + "\r\n" + credentials +
             "\r\n");
    const std::string_view reply = read_line();
    if (reply != "STORED") throw ServerError("authentication failed: " + quote(reply));
  }
  established_ = true;
}

void Channel::transmit(std::string_view plain) {
  if (!tls_) return send_raw(plain);
  tls_->encrypt(plain);
  send_raw(tls_->take_output());
}

void Channel::send_raw(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t sent = socket_.try_send(bytes);
    bytes.remove_prefix(sent);
    if (sent > 0) {
      last_progress_ = Clock::now();
    } else if (!try_receive()) {  // The server may not read on until we take its replies.
      await(POLLIN | POLLOUT);
    }
  }
}

void Channel::await(short events) {
  if (socket_.wait(events, last_progress_ + max_silence_)) return;
  throw ServerError("no answer in " + std::to_string(max_silence_.count()) + " ms");
}

void Channel::receive() {
  if (try_receive(Socket::Pause::kBrief)) return;
  do {
    await(POLLIN);
  } while (!try_receive());
}

bool Channel::try_receive(Socket::Pause pause) {
  if (begin_ > 0) {
    std::memmove(input_.data(), input_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  if (end_ == input_.size()) input_.resize(2 * end_);
  const std::span<char> space = std::span(input_).subspan(end_);

  std::size_t count = tls_ ? tls_->decrypt(space) : 0;
  if (count == 0) {
    count = socket_.try_receive(space, pause);
    if (count == 0) return false;
    if (tls_) {
      tls_->feed({space.data(), count});
      count = tls_->decrypt(space);
    }
  }
  last_progress_ = Clock::now();
  end_ += count;
  if (count > 0) idle_ = false;
  return count > 0;
}

std::string_view Channel::read_line() {
  std::size_t length = 0;
  while ((length = unread().find('\n')) == std::string_view::npos) {
    if (unread().size() > kMaxLineBytes) throw ServerError("unexpected reply " + quote(unread()));
    receive();
  }
  std::string_view line = unread().substr(0, length);
  begin_ += length + 1;
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string Channel::read_block(std::size_t size) {
  std::string block(unread().substr(0, size));
  begin_ += block.size();
  if (block.size() < size) block.reserve(size);
  while (block.size() < size) {
    receive();
    const std::string_view part = unread().substr(0, size - block.size());
    block += part;
    begin_ += part.size();
  }
  while (unread().size() < 2) receive();
  if (!unread().starts_with("\r\n")) throw ServerError("a value is not of the announced size");
  begin_ += 2;
  return block;
}

bool Channel::was_stale(const ServerError& error) const {
  return idle_ && dynamic_cast<const ConnectionClosed*>(&error) != nullptr;
}

void Channel::finish() {
  if (!unread().empty()) throw ServerError("unexpected reply " + quote(unread()));
  awaiting_reply_ = false;
  idle_ = true;
}

}  // namespace memlease::client
