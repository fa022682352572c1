#include "demo/invalidator_process.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <vector>

#include "support/ports.hpp"

namespace memlease::demo {

InvalidatorProcess::InvalidatorProcess(MariaDb& database, const std::string& pools,
                                       const std::string& settings)
    : database_(database), metrics_port_(testing::free_port()) {
  folder_.write("password", MariaDb::kLogReaderPassword);
  folder_.write("config.toml", fmt::format("{}\n[invalidator]\nport = {}\nuser = '{}'\n"
                                           "password_file = 'password'\nstate_file = 'state'\n{}",
                                           pools, database.port(), MariaDb::kLogReader, settings));
}

void InvalidatorProcess::launch() {
  const std::vector<std::string> command{
      testing::built_program("memlease"), "invalidate", "--config",
      folder_.path() / "config.toml",     "--metrics",  fmt::format("127.0.0.1:{}", metrics_port_)};
  process_.emplace(command, folder_.path() / "log");
}

void InvalidatorProcess::start() {
  launch();
  catch_up();
}

void InvalidatorProcess::catch_up() {
  if (testing::eventually([this] { return !process_->running() || has_caught_up(); }) &&
      process_->running()) {
    return;
  }
  throw std::runtime_error("the invalidator did not reach " + database_.log_end().to_string() +
                           ":\n" + folder_.read("state") + log());
}

bool InvalidatorProcess::has_caught_up() {
  const invalidator::LogPosition end = database_.log_end();
  return folder_.read("state").ends_with(fmt::format("\"{}\" {}\n", end.file, end.offset));
}

}  // namespace memlease::demo
