#pragma once

#include <memory>

#include "net/stream.hpp"

struct ssl_st;

namespace memlease {

// The server's end of a TLS connection.
class TlsStream final : public Stream {
 public:
  struct Free {
    void operator()(ssl_st* tls) const;
  };
  using Handle = std::unique_ptr<ssl_st, Free>;

  TlsStream(Descriptor socket, Handle tls) : Stream(std::move(socket)), tls_(std::move(tls)) {}
  ~TlsStream() override;

  Transfer read(std::span<iovec> into) override;
  Transfer write(std::span<iovec> from) override;
  State handshake() override;
  bool resumed_session() const override;
  bool read_needs_room() const override { return wants_write_; }

 private:
  State state_after(int result);

  Handle tls_;
  bool wants_write_ = false;
  bool failed_ = false;
};

}  // namespace memlease
