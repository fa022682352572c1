#include "invalidator/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <optional>

#include "invalidator/binlog/binlog_source.hpp"
#include "invalidator/checks.hpp"
#include "invalidator/log.hpp"
#include "invalidator/postgres/postgres_source.hpp"
#include "invalidator/service.hpp"
#include "invalidator/settings.hpp"
#include "metrics/http_server.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;

constexpr auto kSaveInterval = 250ms;
constexpr auto kStartRetryInterval = 500ms;
constexpr auto kTaskPollInterval = 20ms;

// A fault may pass by itself, as between two statements of a migration.
constexpr auto kLongestRefusal = 2s;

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

  // Waits for a task to end, and throws what it threw. If a signal comes first, stops the task and
  // returns false.
  bool await(Task& task) const {
    while (!task.has_ended()) {
      if (!arrive_within(kTaskPollInterval)) continue;
      task.stop();
      return false;
    }
    task.rethrow();
    return true;
  }

 private:
  sigset_t signals_{};
};

// Writes each key on a line, and each prefix with a "*".
class Printer : public Delivery {
 public:
  explicit Printer(Source& source) : source_(source) {}

  void send(Invalidations invalidations) override {
    for (const std::string& key : invalidations.keys) fmt::print("{}\n", printable(key));
    for (const std::string& prefix : invalidations.prefixes) fmt::print("{}*\n", printable(prefix));
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  }

  void advance(Position position, std::optional<Clock::time_point> /*as_of*/) override {
    source_.release(position);
  }

 private:
  Source& source_;
};

// Logs the faults, and throws if there is any; a warning passes unless `strictly`.
void refuse_on(const Faults& faults, bool strictly) {
  log_faults(faults);
  const auto warnings = std::ranges::count(faults, Fault::Weight::kWarning, &Fault::weight);
  if (std::ssize(faults) > (strictly ? 0 : warnings)) {
    throw std::runtime_error("the checks above failed");
  }
}

// One run of the program, in any of its three modes.
class Program {
 public:
  explicit Program(const Options& options)
      : options_(options),
        config_(Config::load(options.config)),
        settings_(Settings::load(options.config)) {
    if (const auto* postgres = std::get_if<PostgresSettings>(&settings_.database)) {
      source_ = postgres_source(*postgres, translator_,
                                options.dry_run ? SlotLife::kTemporary : SlotLife::kLasting,
                                state_folder());
    } else {
      source_ = binlog_source(std::get<MysqlSettings>(settings_.database), translator_, status_);
    }
  }

  void check() {
    Faults faults = check_database(*source_);
    std::ranges::move(check_servers(config_, settings_.rules), std::back_inserter(faults));
    StateFile::read(settings_.state_file);
    const std::filesystem::path folder = state_folder();
    if (access(folder.c_str(), W_OK) != 0) {
      faults.push_back({Fault::Weight::kError, "cannot write a state file in " + folder.string()});
    }
    refuse_on(faults, true);
    log_info("the database, the rules and the servers pass every check");
  }

  void print_keys() {
    const StopSignals signals;
    refuse_on(check_database(*source_), false);
    Printer printer(*source_);
    Follower follower(*source_, translator_, printer, status_);
    Task following([&](const std::stop_token& stop) { follower.run({}, true, stop); });
    signals.await(following);
  }

  void serve() {
    const StopSignals signals;
    StateFile state_file(settings_.state_file);
    Service service(config_, *source_, translator_, state_file, status_);
    std::optional<metrics::HttpServer> http;
    if (!options_.metrics_address.empty()) {
      http.emplace(
          options_.metrics_address, [&] { return service.metrics(); },
          [&] { return service.health(); });
    }
    std::optional<Faults> faults = await_database(signals);
    if (!faults) return;
    service.remember(*faults);
    std::ranges::move(check_servers(config_, settings_.rules), std::back_inserter(*faults));
    refuse_on(*faults, false);

    service.start(options_.from_now);
    bool gives_up = false;
    Clock::time_point well_at = Clock::now();
    while (!gives_up && !signals.arrive_within(kSaveInterval)) {
      // With no /healthz to fail, only an exit can tell that keys are going stale.
      if (http || service.refusals().empty()) well_at = Clock::now();
      gives_up = !service.tend() || Clock::now() - well_at > kLongestRefusal;
    }
    const std::vector<std::string> refusals = service.refusals();
    service.stop();
    if (gives_up) throw std::runtime_error(fmt::format("stopping: {}", fmt::join(refusals, "; ")));
    log_info("stopped");
  }

 private:
  std::filesystem::path state_folder() const {
    return absolute(settings_.state_file).parent_path();
  }

  // Returns none if a signal comes before the database does.
  std::optional<Faults> await_database(const StopSignals& signals) {
    std::optional<Faults> faults;
    Task checking([&](const std::stop_token& stop) {
      std::string last_error;
      Pause pause(kStartRetryInterval, kStartRetryInterval);
      do {
        try {
          faults = check_database(*source_, stop);
        } catch (const DatabaseError& error) {
          if (!error.is_outage()) throw;
          if (std::exchange(last_error, error.what()) == error.what()) continue;
          log_warning("waiting for the database: " + last_error);
        }
      } while (!faults && pause.sleep(stop));
    });
    return signals.await(checking) ? faults : std::nullopt;
  }

  const Options& options_;
  const Config config_;
  const Settings settings_;
  Status status_;
  const Translator translator_{settings_.rules, status_};
  std::unique_ptr<Source> source_;
};

}  // namespace

int run(const Options& options) {
  try {
    Program program(options);
    if (options.check) {
      program.check();
    } else if (options.dry_run) {
      program.print_keys();
    } else {
      program.serve();
    }
    return 0;
  } catch (const DatabaseError& error) {
    log_error(std::string("database: ") + error.what());
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  return 1;
}

}  // namespace memlease::invalidator
