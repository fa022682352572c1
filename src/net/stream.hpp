#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <span>

#include "base/descriptor.hpp"

namespace memlease {

// A connected socket that never blocks.
class Stream {
 public:
  enum class State {
    kReady,    // More may be possible at once.
    kDrained,  // Nothing more is, before the next event.
    kEnded,    // The peer has stopped sending.
    kFailed,
  };
  struct Transfer {
    std::size_t size;
    State state;
  };

  explicit Stream(Descriptor socket) : socket_(std::move(socket)) {}
  virtual ~Stream() = default;

  int descriptor() const { return socket_.get(); }

  virtual Transfer read(std::span<iovec> into);
  // What was not taken must be offered again, unchanged.
  virtual Transfer write(std::span<iovec> from);
  // Asks for no event until that many bytes can be read. A read still takes fewer.
  void await_bytes(std::size_t bytes) const;
  // What the kernel holds for us to read.
  std::size_t unread_bytes() const;

  // For a stream that must greet its peer first. kReady once it has.
  virtual State handshake() { return State::kReady; }
  virtual bool resumed_session() const { return false; }
  // Whether the last read or handshake stopped because it could not write.
  virtual bool read_needs_room() const { return false; }

 private:
  Descriptor socket_;
};

}  // namespace memlease
