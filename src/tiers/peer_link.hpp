#pragma once

#include <memory>
#include <string>

#include "tiers/warm_peer.hpp"

namespace boost::asio {
class io_context;
}

namespace memlease {

// Begins a warm-up, and carries its requests to the peer: in order, over one connection, as meta
// commands. It runs on one Asio loop, which `arrivals` belongs to.
class PeerLink {
 public:
  struct Options {
    std::string host;
    int port;
    Duration warm_for;
    std::size_t max_value_size;
  };

  // Throws std::runtime_error if the peer's name does not resolve.
  PeerLink(boost::asio::io_context& loop, WarmPeer& peer, Arrivals& arrivals, const Clock& clock,
           const Options& options);
  ~PeerLink();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease
