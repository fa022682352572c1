#include "base/log.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <future>
#include <thread>

namespace memlease::log {
namespace {

// Bypasses stdio, whose lock a write to a blocked pipe would hold through exit().
class StandardError final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
  }
  void flush_() override {}
};

std::atomic<unsigned> current_verbosity = 0;
std::shared_ptr<spdlog::details::thread_pool> writer_thread;
std::shared_ptr<spdlog::logger> logger;

}  // namespace

void set_verbosity(unsigned verbosity) { current_verbosity = verbosity; }
unsigned verbosity() { return current_verbosity; }

bool enabled(Level level) {
  return level <= Level::kInfo || verbosity() >= (level == Level::kVerbose ? 1U : 2U);
}

std::string escape(std::string_view message) {
  std::string text;
  for (const char byte : message) {
    if (byte >= ' ' && byte <= '~') {
      text += byte;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return text;
}

void write(Level level, std::string_view message) {
  constexpr std::array kLevels{spdlog::level::err, spdlog::level::warn, spdlog::level::info,
                               spdlog::level::info, spdlog::level::debug};
  if (!logger) return;
  logger->log(kLevels[static_cast<std::size_t>(level)], spdlog::string_view_t(escape(message)));
}

Background::Background() {
  constexpr std::size_t kQueuedLines = 128;
  writer_thread = std::make_shared<spdlog::details::thread_pool>(kQueuedLines, 1);
  logger = std::make_shared<spdlog::async_logger>("memleased", std::make_shared<StandardError>(),
                                                  writer_thread,
                                                  spdlog::async_overflow_policy::overrun_oldest);
  logger->set_level(spdlog::level::debug);
  logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
}

Background::~Background() {
  // The logger goes after the thread, an order that ThreadSanitizer can see.
  std::packaged_task<void()> drain(
      [writer = std::move(writer_thread), last = std::move(logger)]() mutable {
        writer.reset();
        last.reset();
      });
  const std::future<void> drained = drain.get_future();
  std::thread drainer(std::move(drain));
  if (drained.wait_for(std::chrono::milliseconds(500)) == std::future_status::ready) {
    drainer.join();
  } else {
    drainer.detach();
  }
}

}  // namespace memlease::log
