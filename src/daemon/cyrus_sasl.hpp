#pragma once

#include "session/host.hpp"

namespace memlease {

// The logins of -S. Cyrus SASL is set up under the name "memcached", so it reads the same
// memcached.conf, and the file that MEMCACHED_SASL_PWDB names. A process can have only one of
// these.
class CyrusSasl final : public Authenticator {
 public:
  // Throws std::runtime_error.
  CyrusSasl();
  ~CyrusSasl() override;
  CyrusSasl(const CyrusSasl&) = delete;
  CyrusSasl& operator=(const CyrusSasl&) = delete;

  // The text protocol has no SASL.
  bool accepts(std::string_view /*user*/, std::string_view /*password*/) const override {
    return false;
  }
  std::unique_ptr<SaslExchange> begin_sasl() const override;
};

}  // namespace memlease
