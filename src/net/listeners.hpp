#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "net/server_options.hpp"
#include "net/worker.hpp"

namespace boost::asio {
class io_context;
}

namespace memlease {

// The listening sockets, served on one Asio loop.
class Listeners {
 public:
  struct Bound {
    int descriptor;
    bool is_udp;
  };

  // Binds at once, and throws std::runtime_error if it cannot. `sessions` runs UDP requests.
  // `admit` says whether there is room for another connection, which then goes to `hand_over`.
  Listeners(boost::asio::io_context& loop, const ServerOptions& options, const TlsContext* tls,
            SessionContext& sessions, std::function<bool()> admit,
            std::function<void(Accepted)> hand_over);
  ~Listeners();

  const std::vector<Bound>& bound() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease
