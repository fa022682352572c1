#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "memlease/config.hpp"

namespace memlease::client {

// Picks a key's server from a list, as one kind of client does. Immutable.
class Locator {
 public:
  virtual ~Locator() = default;

  // An index into the list.
  virtual std::size_t locate(std::string_view key) const = 0;
};

// `servers` must not be empty.
std::unique_ptr<Locator> make_locator(Scheme scheme, const std::vector<Server>& servers);

}  // namespace memlease::client
