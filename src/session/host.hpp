#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "command/result.hpp"

namespace memlease {

// One connection's SASL exchange.
class SaslExchange {
 public:
  struct Reply {
    Status status;  // kOk, kAuthContinue or kAuthFailed.
    std::string challenge;
  };

  virtual ~SaslExchange() = default;
  virtual std::string mechanisms() = 0;
  virtual Reply start(std::string_view mechanism, std::string_view data) = 0;
  virtual Reply step(std::string_view data) = 0;
};

// Thread-safe.
class Authenticator {
 public:
  virtual ~Authenticator() = default;
  virtual bool accepts(std::string_view user, std::string_view password) const = 0;
  virtual std::unique_ptr<SaslExchange> begin_sasl() const = 0;
};

// What sessions ask of the program around them. Each may be called on any thread, or be left empty.
struct Host {
  const Authenticator* authenticator = nullptr;  // Null if connections need not authenticate.
  Report settings;
  std::function<Report()> list_connections;
  std::function<std::optional<std::string>()> reload_certificates;  // Returns what went wrong.
  std::function<void()> stop_warm_up;
  std::function<void()> shut_down;
};

}  // namespace memlease
