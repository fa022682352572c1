#pragma once

#include <memory>

#include "engine/executor.hpp"
#include "net/endpoint.hpp"

namespace boost::asio {
class io_context;
}

namespace memlease {

// Begins the cache's warm-up, and carries its requests to the peer: in order, over one connection,
// as meta commands. It runs on one Asio loop, which `executor` belongs to.
class PeerLink {
 public:
  // Throws std::runtime_error if the peer's name does not resolve.
  PeerLink(boost::asio::io_context& loop, Executor& executor, const HostAndPort& peer,
           Duration warm_for);
  ~PeerLink();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease
