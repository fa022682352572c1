#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace memlease::testing {

// A server on a real socket that answers each line with whatever `answer` returns, so that it can
// misbehave. Each connection has a thread. Destroy its clients first.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::function<std::string(const std::string& line)> answer);
  ~ScriptedServer();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

 private:
  void serve(int connection) const;

  const std::function<std::string(const std::string& line)> answer_;
  const std::uint16_t port_;
  const int listener_;
  std::thread acceptor_;
};

}  // namespace memlease::testing
