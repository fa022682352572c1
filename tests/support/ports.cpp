#include "support/ports.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace memlease::testing {
namespace {

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

std::uint16_t free_port() {
  // Left bound but not listening: the kernel gives the port to no one who does not name it.
  const int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  if (setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(holder, reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(holder, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot reserve a port");
  }
  return ntohs(address.sin_port);
}

bool is_listening(std::uint16_t port) {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = loopback(port);
  const int result = connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  close(probe);
  return result == 0;
}

}  // namespace memlease::testing
