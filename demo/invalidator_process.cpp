#include "demo/invalidator_process.hpp"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>
#include <thread>
#include <utility>

#include "support/ports.hpp"

namespace memlease::demo {

InvalidatorProcess::InvalidatorProcess(const DatabaseServer& database, std::string pools,
                                       std::string settings)
    : pools_(std::move(pools)),
      settings_(std::move(settings)),
      metrics_address_(fmt::format("127.0.0.1:{}", testing::free_port())) {
  folder_.write("password", DatabaseServer::kLogReaderPassword);
  point_to(database);
}

void InvalidatorProcess::point_to(const DatabaseServer& database) {
  folder_.write("config.toml", fmt::format("{}\n[invalidator]\n{}password_file = 'password'\n"
                                           "state_file = 'state'\n{}",
                                           pools_, database.login_settings(), settings_));
}

void InvalidatorProcess::launch_bare(const std::vector<std::string>& flags) {
  std::vector<std::string> command{testing::built_program("memlease"), "invalidate", "--config",
                                   folder_.path() / "config.toml"};
  command.insert(command.end(), flags.begin(), flags.end());
  process_.emplace(command, folder_.path() / "log");
}

void InvalidatorProcess::launch(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--metrics", metrics_address_});
  launch_bare(flags);
}

void InvalidatorProcess::start() {
  launch();
  catch_up();
}

void InvalidatorProcess::catch_up() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const auto has_ended_or_caught_up = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(80));
    const std::chrono::duration<double> waited = Clock::now() - start;
    return !process_->running() || metric("staleness_seconds") < waited.count();
  };
  if (testing::eventually(has_ended_or_caught_up, std::chrono::minutes(1)) && process_->running()) {
    return;
  }
  throw std::runtime_error("the invalidator did not catch up:\n" + page("/healthz") + log());
}

std::string InvalidatorProcess::page(const std::string& path) const {
  const testing::TempFolder folder;
  const std::string url = "http://" + metrics_address_ + path;
  testing::Process({"curl", "--silent", "--noproxy", "*", url}, folder.path() / "page").wait();
  return folder.read("page");
}

double InvalidatorProcess::metric(const std::string& name_and_labels) const {
  const std::string samples = page("/metrics");
  const std::string start = "\nmemlease_invalidator_" + name_and_labels + " ";
  const std::size_t found = samples.find(start);
  return found == std::string::npos ? NAN : std::stod(samples.substr(found + start.size()));
}

}  // namespace memlease::demo
