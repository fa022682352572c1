// TLS as a filter on bytes: it does no I/O of its own.
#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "memlease/config.hpp"

namespace memlease::client {

// The certificates and settings that sessions share. Thread-safe.
class TlsContext {
 public:
  explicit TlsContext(const TlsOptions& options);  // Throws ConfigError.

 private:
  friend class TlsSession;
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
  std::string server_name_;
};

// The client's side of one connection. Failures throw ServerError.
class TlsSession {
 public:
  TlsSession(const TlsContext& context, const std::string& host);

  // Advances the handshake as far as the bytes fed allow. Returns true once it is complete.
  bool handshake();

  void encrypt(std::string_view plain);
  std::string take_output();  // What must be sent to the server.

  void feed(std::string_view received);
  std::size_t decrypt(std::span<char> space);  // Returns 0 when it needs to be fed.

 private:
  // Returns if the failed call only lacked input.
  void check(int result);

  std::unique_ptr<SSL, void (*)(SSL*)> session_;
};

}  // namespace memlease::client
