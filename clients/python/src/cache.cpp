#include "cache.hpp"

#include <unistd.h>

namespace memlease::python {
namespace {

// Raises what a signal handler raises, such as KeyboardInterrupt.
void run_signal_handlers() {
  if (gettid() != getpid()) return;  // Python runs them in the main thread alone.
  const py::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

Cache::Cache(const Config& config)
    : client_(new Client(
          config, [messages = messages_](std::string_view message) { messages->push(message); },
          run_signal_handlers)) {}

bool Cache::report(const Status& status) {
  if (status.ok()) return true;
  constexpr std::chrono::seconds kQuietTime{10};
  const auto now = std::chrono::steady_clock::now();
  if (status.error == last_error_ && now < last_error_at_ + kQuietTime) return false;
  last_error_ = status.error;
  last_error_at_ = now;
  log_warning("a write failed: " + status.error);
  return false;
}

void Cache::log_messages() {
  for (const std::string& message : messages_->take()) log_warning(message);
}

}  // namespace memlease::python
