#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "locator.hpp"

namespace memlease::client {

// The MD5 digest of `text`, as four little-endian words.
std::array<std::uint32_t, 4> md5_words(std::string_view text);

// A key of the library's own that stands for `key`, which may leave no room for a prefix.
std::string digest_key(std::string_view prefix, std::string_view key);

// A weighted ketama ring. It never changes: a failed server's keys do not move to its neighbours.
class Ring final : public Locator {
 public:
  explicit Ring(const std::vector<Server>& servers);  // At least one.

  std::size_t locate(std::string_view key) const override;

 private:
  struct Point {
    std::uint32_t position;
    std::uint32_t server;
  };

  std::vector<Point> points_;  // By position. Empty for a single server, which needs no hashing.
};

}  // namespace memlease::client
