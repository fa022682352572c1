#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "rig.hpp"

namespace memlease::testing {

using namespace std::chrono_literals;

inline std::string value_reply(std::string_view key, std::string_view value, unsigned flags = 0) {
  return fmt::format("VALUE {} {} {}\r\n{}\r\nEND\r\n", key, flags, value.size(), value);
}

inline std::string set_request(std::string_view key, std::string_view value,
                               std::int64_t exptime = 0) {
  return fmt::format("set {} 0 {} {}\r\n{}\r\n", key, exptime, value.size(), value);
}

// A server without sockets, and one connection to it.
class ServerTest : public ::testing::Test {
 protected:
  ServerTest() { start({}); }

  void start(const CacheOptions& options) {
    peer.reset();
    rig.emplace(options);
    peer.emplace(*rig);
  }
  std::string ask(std::string_view request) { return peer->ask(request); }
  std::string set(std::string_view key, std::string_view value, std::int64_t exptime = 0) {
    return ask(set_request(key, value, exptime));
  }
  std::string get(std::string_view key) { return ask(fmt::format("get {}\r\n", key)); }
  void pass(Duration time) { rig->clock.advance(time); }

  std::optional<Rig> rig;
  std::optional<Peer> peer;
};

}  // namespace memlease::testing
