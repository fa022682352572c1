#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "memlease/fetch.hpp"

namespace memlease::php {

// Says, while it lives, that this request is loading some keys. A nested call or another fiber must
// not wait for those, since it would hold up the very code that is to fill them.
class HeldKeys {
 public:
  explicit HeldKeys(std::span<const std::string_view> keys);
  ~HeldKeys();
  HeldKeys(const HeldKeys&) = delete;
  HeldKeys& operator=(const HeldKeys&) = delete;

  static Wait wait_for(std::span<const std::string_view> keys);
  // A fatal error abandons the stacks of other fibers, and what they hold.
  static void forget_all();

 private:
  std::vector<std::string> keys_;
};

}  // namespace memlease::php
