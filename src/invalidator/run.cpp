#include "invalidator/run.hpp"

#include <csignal>
#include <future>
#include <optional>
#include <thread>

#include "invalidator/dispatcher.hpp"
#include "invalidator/follower.hpp"
#include "invalidator/log.hpp"
#include "invalidator/log_stream.hpp"
#include "invalidator/server_checks.hpp"
#include "invalidator/settings.hpp"
#include "invalidator/state_file.hpp"
#include "invalidator/visibility.hpp"
#include "metrics/http_server.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;

constexpr auto kSaveInterval = 250ms;
constexpr auto kStartRetryInterval = 500ms;

// Blocks SIGTERM and SIGINT, in threads started later too, so that they can be waited for.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
  }

  // `time` is less than a second.
  bool arrive_within(std::chrono::nanoseconds time) const {
    const timespec timeout{.tv_nsec = time.count()};
    return sigtimedwait(&signals_, nullptr, &timeout) > 0;
  }

 private:
  sigset_t signals_{};
};

// Returns the log's visible end. Throws if the rules cannot work on this server.
LogPosition check(const Settings& settings, Status& status) {
  Database database(settings.login);
  const Findings findings = check_server(database, settings.rules);
  for (const std::string& warning : findings.warnings) log_warning(warning);
  for (const std::string& cascade : findings.cascades) log_warning(cascade);
  for (const std::string& error : findings.errors) log_error(error);
  if (!findings.errors.empty()) throw std::runtime_error("the database fails the checks above");
  status.cascades = findings.cascades.size();

  // A refusal to send the log would otherwise show only as endless retries.
  LogPosition end = Visibility(database).snapshot();
  LogStream(settings.login, {end}, {}).next();
  return end;
}

// Returns none if a signal comes before the database does.
std::optional<LogPosition> await_database(const Settings& settings, Status& status,
                                          const StopSignals& signals) {
  std::string last_error;
  do {
    try {
      return check(settings, status);
    } catch (const DatabaseError& error) {
      if (!error.is_outage()) throw std::runtime_error(std::string("database: ") + error.what());
      if (last_error == error.what()) continue;
      last_error = error.what();
      log_warning("waiting for the database: " + last_error);
    }
  } while (!signals.arrive_within(kStartRetryInterval));
  return std::nullopt;
}

// A position that is not saved only means more to repeat, so invalidation goes on.
void try_to_save(StateFile& state, const Progress& progress, Status& status) {
  try {
    state.save(progress);
  } catch (const std::runtime_error& error) {
    ++status.save_failures;
    log_recurring("save", error.what());
  }
}

void serve(const std::filesystem::path& config_file, const std::string& metrics_address) {
  const StopSignals signals;
  const Config config = Config::load(config_file);
  const Settings settings = Settings::load(config_file);
  StateFile state(settings.state_file);
  Status status;
  Dispatcher dispatcher(config);
  std::optional<metrics::HttpServer> metrics_server;
  if (!metrics_address.empty()) {
    metrics_server.emplace(metrics_address,
                           [&] { return render_metrics(status, dispatcher.servers()); });
  }

  const std::optional<LogPosition> end = await_database(settings, status, signals);
  if (!end) return;
  if (!state.saved()) {
    state.save(Progress::at(*end));
    log_warning("there was no state file, so changes before now are not invalidated");
  }
  dispatcher.advance(*state.saved());

  std::packaged_task<void(std::stop_token)> task(
      [&](const std::stop_token& stop) { follow(settings, dispatcher, status, stop); });
  std::future<void> outcome = task.get_future();
  std::jthread follower(std::move(task));
  while (!signals.arrive_within(kSaveInterval) &&
         outcome.wait_for(0s) != std::future_status::ready) {
    try_to_save(state, dispatcher.acknowledged(), status);
  }
  follower.request_stop();
  follower.join();
  dispatcher.finish();
  state.save(dispatcher.acknowledged());
  outcome.get();
  log_info("stopped at " + state.saved()->done.to_string());
}

}  // namespace

int run(const std::filesystem::path& config, const std::string& metrics_address) {
  try {
    serve(config, metrics_address);
    return 0;
  } catch (const std::exception& error) {
    log_error(error.what());
    return 1;
  }
}

}  // namespace memlease::invalidator
