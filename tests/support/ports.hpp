#pragma once

#include <cstdint>

namespace memlease::testing {

// A TCP port of 127.0.0.1 on which nothing listens. It stays reserved until this program ends, so
// tests that run side by side never share one. A server must bind it with SO_REUSEADDR.
std::uint16_t free_port();

// A new socket bound to that port of 127.0.0.1.
int bind_loopback(std::uint16_t port);

// Whether 127.0.0.1 accepts a connection on `port`.
bool is_listening(std::uint16_t port);

}  // namespace memlease::testing
