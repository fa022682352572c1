#pragma once

#include <span>

#include "link.hpp"

namespace memlease::load {

// A pipelining text client, for filling a server and reading it back.
class PlainClient {
 public:
  PlainClient(const Settings& settings, const Data& data)
      : data_(data), link_(settings), lifetime_(settings.count("ttl", 3600)) {}

  void set(std::uint64_t id, std::string_view value);
  // The size of each id's value, or 0 for a miss. Whole values are checked.
  std::vector<std::size_t> get(std::span<const std::uint64_t> ids);
  // Returns once the server has run all that was sent.
  void sync();

 private:
  Reply next_reply();

  const Data& data_;
  Link link_;
  const std::size_t lifetime_;
  std::string unsent_;
};

}  // namespace memlease::load
