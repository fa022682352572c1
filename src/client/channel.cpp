#include "channel.hpp"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "memlease/key.hpp"
#include "text.hpp"

namespace memlease::client {
namespace {

constexpr std::size_t kReceiveBytes = 16 * 1024;  // The least room for one recv().
constexpr std::size_t kKeptBytes = 256 * 1024;    // The most that an idle channel's buffer holds.
constexpr std::size_t kMaxLineBytes = 8 * 1024;
constexpr std::size_t kCopiedBlockBytes = 2 * 1024;  // A larger block is sent from where it lies.

iovec piece_of(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

// Removes the first `count` bytes, and any empty pieces that follow them.
void skip(std::span<iovec>& pieces, std::size_t count) {
  for (; !pieces.empty() && pieces.front().iov_len <= count; pieces = pieces.subspan(1)) {
    count -= pieces.front().iov_len;
  }
  if (pieces.empty()) return;
  pieces.front() = {static_cast<char*>(pieces.front().iov_base) + count,
                    pieces.front().iov_len - count};
}

}  // namespace

ChannelSettings::ChannelSettings(const ConnectionOptions& options, InterruptCheck check)
    : timeout(options.timeout), interrupt_check(std::move(check)) {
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
      socket_(address, settings.timeout, settings.interrupt_check),
      max_silence_(settings.timeout) {
  if (settings.tls) tls_.emplace(*settings.tls, address.host);
}

// Otherwise the kernel would go on sending an abandoned write, which could land after the delete
// that is meant to undo it.
Channel::~Channel() {
  if (awaiting_reply_) socket_.reset_on_close();
}

void Channel::write_block(std::string_view block) {
  if (tls_ || block.size() <= kCopiedBlockBytes) {
    output_ += block;
  } else {
    blocks_.emplace_back(output_.size(), block);
  }
  output_ += "\r\n";
}

void Channel::flush(std::chrono::milliseconds patience) {
  if (!established_) establish();
  awaiting_reply_ = true;
  max_silence_ = settings_.timeout;
  blocks_.empty() ? transmit(output_) : send_with_blocks();
  max_silence_ += patience;
  output_.clear();
  if (output_.capacity() > kKeptBytes) output_.shrink_to_fit();
}

void Channel::establish() {
  socket_.finish_connecting();
  while (tls_ && !tls_->handshake()) {
    send_raw(tls_->take_output());
    await(POLLIN);
    const std::span<char> space = input_->space(kReceiveBytes);
    tls_->feed({space.data(), socket_.try_receive(space)});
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

void Channel::send_with_blocks() {
  const std::string_view text = output_;
  std::vector<iovec> pieces;
  pieces.reserve(2 * blocks_.size() + 1);
  std::size_t done = 0;
  for (const auto& [position, block] : blocks_) {
    pieces.push_back(piece_of(text.substr(done, position - done)));
    pieces.push_back(piece_of(block));
    done = position;
  }
  pieces.push_back(piece_of(text.substr(done)));
  blocks_.clear();
  send_raw(pieces);
}

void Channel::send_raw(std::string_view bytes) {
  iovec piece = piece_of(bytes);
  send_raw({&piece, 1});
}

void Channel::send_raw(std::span<iovec> pieces) {
  for (skip(pieces, 0); !pieces.empty();) {
    const std::size_t sent = socket_.try_send(pieces);
    skip(pieces, sent);
    if (sent == 0 && !try_receive()) {  // The server may not read on until we take its replies.
      await(POLLIN | POLLOUT);
    } else if (sent > 0) {
      last_progress_ = Clock::now();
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
  if (input_ == &own_input_) own_input_.forget_read();
  const std::span<char> space = input_->space(kReceiveBytes);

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
  input_->commit(count);
  if (count > 0) idle_ = false;
  return count > 0;
}

void Channel::keep_replies_in(Inbox& inbox) {
  inbox.forget_unread();
  inbox.append(own_input_.unread());
  own_input_.clear();
  input_ = &inbox;
}

void Channel::stop_keeping_replies() {
  assert(input_ != &own_input_);
  own_input_.append(input_->unread());
  std::exchange(input_, &own_input_)->forget_unread();
}

std::string_view Channel::read_line() {
  std::size_t length = 0;
  while ((length = unread().find('\n')) == std::string_view::npos) {
    if (unread().size() > kMaxLineBytes) throw ServerError("unexpected reply " + quote(unread()));
    receive();
  }
  std::string_view line = unread().substr(0, length);
  input_->consume(length + 1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string_view Channel::read_block(std::size_t size) {
  if (unread().size() < size + 2) input_->space(size + 2 - unread().size() + kReceiveBytes);
  while (unread().size() < size + 2) receive();
  const std::string_view block = unread().substr(0, size + 2);
  if (!block.ends_with("\r\n")) throw ServerError("a value is not of the announced size");
  input_->consume(block.size());
  return block.substr(0, size);
}

bool Channel::was_stale(const ServerError& error) const {
  return idle_ && dynamic_cast<const ConnectionClosed*>(&error) != nullptr;
}

void Channel::finish() {
  if (!unread().empty()) throw ServerError("unexpected reply " + quote(unread()));
  if (own_input_.capacity() > kKeptBytes) own_input_ = {};
  awaiting_reply_ = false;
  idle_ = true;
}

}  // namespace memlease::client
