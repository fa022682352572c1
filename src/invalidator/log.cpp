#include "invalidator/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <chrono>
#include <map>
#include <mutex>

#include "memlease/key.hpp"

namespace memlease::invalidator {
namespace {

void write(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger("invalidator", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  const std::string text = printable(message);
  logger.log(level, spdlog::string_view_t(text));
}

}  // namespace

void log_info(std::string_view message) { write(spdlog::level::info, message); }
void log_warning(std::string_view message) { write(spdlog::level::warn, message); }
void log_error(std::string_view message) { write(spdlog::level::err, message); }

void log_recurring(const std::string& topic, std::string_view message) {
  static std::mutex mutex;
  static std::map<std::string, std::chrono::steady_clock::time_point> quiet_until;
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex);
  if (now < quiet_until[topic]) return;
  quiet_until[topic] = now + std::chrono::seconds(1);
  log_warning(message);
}

}  // namespace memlease::invalidator
