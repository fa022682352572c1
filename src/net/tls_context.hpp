#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "net/stream.hpp"

struct ssl_ctx_st;

namespace memlease {

struct TlsOptions {
  enum Verify { kNone, kRequest, kRequire, kRequireOnce };

  std::string chain_cert;
  std::string key;  // Empty if it is in `chain_cert`.
  bool key_is_der = false;
  std::string ca_cert;
  std::string ciphers;
  Verify verify = kNone;
  int min_version = 2;  // 0 to 3 are TLS 1.0 to 1.3.
  bool session_cache = false;
  bool kernel_tls = false;
};

// The server's certificate and TLS settings. Thread-safe.
class TlsContext {
 public:
  // These throw std::runtime_error, naming the file at fault.
  explicit TlsContext(TlsOptions options);
  // Reads the files again, for new connections. If that fails, the old certificate stays.
  void reload();

  // `verify` overrides the options. Null if OpenSSL is out of memory.
  std::unique_ptr<Stream> wrap(Descriptor socket, std::optional<TlsOptions::Verify> verify) const;

 private:
  const TlsOptions options_;
  mutable std::mutex mutex_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace memlease
