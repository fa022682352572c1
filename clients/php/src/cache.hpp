#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>

#include "codec.hpp"
#include "memlease/client.hpp"

namespace memlease::php {

// A kept client, and how one PHP object wants its values written.
struct Cache {
  std::shared_ptr<Client> client;
  Codec codec;
};

// Throws std::invalid_argument for a negative one.
inline Expiry expiry_after(zend_long seconds) {
  if (seconds < 0) throw std::invalid_argument("a ttl must not be negative");
  return Expiry::exact(std::chrono::seconds(seconds));
}

}  // namespace memlease::php
