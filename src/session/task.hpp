#pragma once

#include "base/clock.hpp"
#include "base/output.hpp"

namespace memlease {

// A command that takes long, cut into steps so that other connections are served between them.
class Task {
 public:
  virtual ~Task() = default;

  // Does a little, and writes any reply so far.
  virtual Pause step(Output& output, Time now) = 0;
};

}  // namespace memlease
