#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "command/command.hpp"

namespace memlease {

// The commands parsed from one stretch of input. Reused, so that parsing allocates nothing.
class Batch {
 public:
  // No request is begun past this many commands, and no multiget goes past twice as many.
  static constexpr std::size_t kSize = 64;
  // A lease-wait stays in one batch, up to these limits. Past them it does not wait.
  static constexpr std::size_t kMaxWaitKeys = 2048;
  static constexpr std::size_t kMaxWaitBytes = 128 * 1024;

  void clear() {
    if (room_ > 4 * kSize) resize(0);
    truncate(0);
    if (!decoded_keys_.empty()) decoded_keys_.clear();
  }
  Command& add() {
    if (size_ == room_) [[unlikely]]
      resize(2 * room_ + 8);
    return *new (&commands_[size_++]) Command;
  }
  void truncate(std::size_t size) { size_ = size; }
  // Keeps a key that is not in the input as it stands.
  std::string_view keep(std::string key) { return decoded_keys_.emplace_back(std::move(key)); }

  std::size_t size() const { return size_; }
  std::size_t heap_bytes() const { return room_ * sizeof(Command); }
  std::span<Command> commands() { return {commands_.data(), size_}; }

 private:
  [[gnu::noinline]] void resize(std::size_t room) {
    commands_.resize(room_ = room);
    commands_.shrink_to_fit();
  }

  std::vector<Command> commands_;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
  std::deque<std::string> decoded_keys_;
};

// A parser takes whole requests from the front of the input, and returns how many bytes it used.
// A value of at most `max_buffered_value` bytes is awaited. A larger one that is not all there ends
// the batch, with Command::kBodyFollows.
struct ParseLimits {
  std::size_t max_buffered_value;
  bool trusted = true;  // If not, nothing long is awaited.
  std::size_t max_wait_bytes = Batch::kMaxWaitBytes;
  std::size_t max_wait_keys = Batch::kMaxWaitKeys;
};

}  // namespace memlease
