#include "net/tls_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace memlease {
namespace {

constexpr std::size_t kRecordSize = SSL3_RT_MAX_PLAIN_LENGTH;

}  // namespace

void TlsStream::Free::operator()(SSL* tls) const { SSL_free(tls); }

TlsStream::~TlsStream() {
  if (!failed_ && SSL_is_init_finished(tls_.get()) == 1) SSL_shutdown(tls_.get());
  ERR_clear_error();
}

// Leaves OpenSSL's error queue empty, as the next call on this thread needs it.
Stream::State TlsStream::state_after(int result) {
  const int error = SSL_get_error(tls_.get(), result);
  wants_write_ = error == SSL_ERROR_WANT_WRITE;
  if (wants_write_ || error == SSL_ERROR_WANT_READ) return State::kDrained;
  ERR_clear_error();
  failed_ = error != SSL_ERROR_ZERO_RETURN;
  return failed_ ? State::kFailed : State::kEnded;
}

Stream::State TlsStream::handshake() {
  const int result = SSL_do_handshake(tls_.get());
  wants_write_ = false;
  return result == 1 ? State::kReady : state_after(result);
}

bool TlsStream::resumed_session() const { return SSL_session_reused(tls_.get()) == 1; }

Stream::Transfer TlsStream::read(std::span<iovec> into) {
  BIO* socket = SSL_get_rbio(tls_.get());
  std::size_t total = 0;
  bool socket_drained = false;
  wants_write_ = false;
  for (const iovec& piece : into) {
    for (std::size_t filled = 0; filled < piece.iov_len;) {
      const std::uint64_t before = BIO_number_read(socket);
      const bool had_buffered = SSL_has_pending(tls_.get()) == 1;
      std::size_t size = 0;
      if (SSL_read_ex(tls_.get(), static_cast<char*>(piece.iov_base) + filled,
                      piece.iov_len - filled, &size) != 1) {
        const State state = state_after(0);
        // The end is reported again by the next read.
        return {total, total != 0 && state == State::kEnded ? State::kReady : state};
      }
      filled += size;
      total += size;
      // OpenSSL asks the socket for a whole buffer, so a short read into an empty one drained it.
      if (const std::uint64_t received = BIO_number_read(socket) - before; received != 0) {
        socket_drained = !had_buffered && received < kRecordSize;
      }
      if (socket_drained && SSL_has_pending(tls_.get()) == 0) return {total, State::kDrained};
    }
  }
  return {total, State::kReady};
}

// Small pieces are gathered, since each write is a record and a system call.
Stream::Transfer TlsStream::write(std::span<iovec> from) {
  std::array<char, kRecordSize> gathered;
  const void* data = from[0].iov_base;
  std::size_t size = from[0].iov_len;
  if (from.size() > 1 && size < kRecordSize) {
    data = gathered.data();
    size = 0;
    for (const iovec& piece : from) {
      const std::size_t part = std::min(piece.iov_len, gathered.size() - size);
      std::memcpy(gathered.data() + size, piece.iov_base, part);
      size += part;
    }
  }
  std::size_t written = 0;
  if (SSL_write_ex(tls_.get(), data, size, &written) == 1) return {written, State::kReady};
  return {0, state_after(0)};
}

}  // namespace memlease
