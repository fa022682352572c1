#include "support/daemon.hpp"

#include <unistd.h>

#include <stdexcept>

#include "support/ports.hpp"

namespace memlease::testing {

Daemon::Daemon(const std::vector<std::string>& flags, const std::filesystem::path& program)
    : port_(free_port()), command_{program, "-l", "127.0.0.1", "-p", std::to_string(port_)} {
  const auto add_default = [&](const std::string& flag, const std::string& value) {
    for (const std::string& given : flags) {
      if (given == flag) return;
    }
    command_.insert(command_.end(), {flag, value});
  };
  add_default("-t", "1");
  if (geteuid() == 0) add_default("-u", "root");
  command_.insert(command_.end(), flags.begin(), flags.end());
  restart();
}

void Daemon::restart() {
  process_.emplace(command_, folder_.path() / "log");
  const bool settled = eventually([this] { return !process_->running() || is_listening(port_); });
  if (settled && process_->running()) return;
  process_->kill();
  throw std::runtime_error(command_[0] + " did not start (exit code " +
                           std::to_string(process_->wait()) + "): " + log());
}

}  // namespace memlease::testing
