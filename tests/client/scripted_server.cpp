#include "scripted_server.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

#include "support/ports.hpp"

namespace memlease::testing {

ScriptedServer::ScriptedServer(std::function<std::string(const std::string& line)> answer)
    : answer_(std::move(answer)), port_(free_port()), listener_(bind_loopback(port_)) {
  if (listen(listener_, SOMAXCONN) != 0) throw std::system_error(errno, std::generic_category());
  acceptor_ = std::thread([this] {
    std::vector<std::jthread> servers;
    for (int connection = 0; (connection = accept4(listener_, {}, {}, SOCK_CLOEXEC)) >= 0;) {
      servers.emplace_back([this, connection] { serve(connection); });
    }
  });
}

ScriptedServer::~ScriptedServer() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
}

void ScriptedServer::serve(int connection) const {
  std::string line;
  for (char c = 0; recv(connection, &c, 1, 0) == 1;) {
    if (c == '\n') {
      const std::string reply = answer_(line);
      send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
      line.clear();
    } else if (c != '\r') {
      line += c;
    }
  }
  close(connection);
}

}  // namespace memlease::testing
