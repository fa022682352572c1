#pragma once

#include <memory>
#include <string>

#include "command/command.hpp"
#include "engine/stats.hpp"
#include "session/host.hpp"

namespace memlease {

// Stands between a connection and the cache until it has authenticated.
class AuthGate {
 public:
  // The most that credentials may take.
  static constexpr std::size_t kMaxCredentials = 4096;

  explicit AuthGate(const Authenticator* authenticator)
      : authenticator_(authenticator), open_(authenticator == nullptr) {}

  bool open() const { return open_; }

  // Each answers a command in place of the cache, and may change how its reply is given.
  void answer_text(Command& command, Result& result, ThreadStats& stats);
  void answer_binary(Command& command, Result& result, ThreadStats& stats);

 private:
  void conclude(Status status, Result& result, ThreadStats& stats);

  const Authenticator* authenticator_;
  bool open_;
  std::unique_ptr<SaslExchange> exchange_;
  std::string reply_;
};

}  // namespace memlease
