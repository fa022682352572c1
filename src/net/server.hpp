#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "net/server_options.hpp"

namespace memlease {

// A cache on the network: worker threads for connections, and an Asio loop on the caller's thread
// for listeners, UDP, signals, the warm peer and background work.
class Server {
 public:
  struct Address {
    std::string text() const { return is_udp ? "udp" + name.text().substr(3) : name.text(); }

    SocketName name;
    bool is_udp;
  };

  // Binds and listens, or throws std::runtime_error. Nothing is served before run(). It fills in
  // the parts of `host` that it provides. `tls` may be null.
  Server(Cache& cache, const ServerOptions& options, Host& host, const TlsContext* tls);
  ~Server();

  std::vector<Address> addresses() const;
  // For use before and after run().
  Executor& background_executor();

  // Serves until SIGTERM, SIGINT, SIGUSR1 or `shutdown`, and closes every socket. Calls `ready`
  // once it is serving, and `reload` on SIGHUP.
  void run(const std::function<void()>& ready, const std::function<void()>& reload);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease
