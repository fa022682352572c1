#pragma once

#include <functional>
#include <stdexcept>

namespace memlease {

// A configuration, or a file that it names, cannot be used. The message says where and why.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A server could not be reached, did not answer in time, or answered with an error.
class ServerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Called by a thread that is waiting for a server: after a signal, and every 50 ms. To end the call
// it throws anything but a ServerError. A set or a delete that is ended so is owed as a delete.
using InterruptCheck = std::function<void()>;

}  // namespace memlease
