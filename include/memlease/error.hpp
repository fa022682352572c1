#pragma once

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

}  // namespace memlease
