#include "invalidator/follower.hpp"

#include <optional>
#include <string>
#include <utility>

#include "invalidator/log.hpp"
#include "invalidator/log_pass.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;

class Follower {
 public:
  Follower(const Settings& settings, Dispatcher& dispatcher, Status& status, std::stop_token stop)
      : settings_(settings), dispatcher_(dispatcher), status_(status), stop_(std::move(stop)) {}

  void run() {
    do {
      try {
        Database database(settings_.login, stop_);
        if (gap_) skip_gap(database);
        read(database);
      } catch (const DatabaseError& error) {
        failed_at_.reset();
        report(error.what());
      } catch (const LogGap& error) {
        // A server that shuts down ends the stream in the same way, but not twice in a row.
        if (std::exchange(failed_at_, dispatcher_.sent().done) == dispatcher_.sent().done) {
          gap_ = error.what();
        }
        report(error.what());
      }
      status_.connected = false;
    } while (pause_.sleep(stop_));
  }

 private:
  static Pause first_pause() { return {50ms, 1s}; }

  void read(Database& database) {
    LogPass pass(settings_, database, dispatcher_, status_, stop_);
    const Progress start = dispatcher_.sent();
    pass.step();
    log_info("following the binary log from " + start.resume.position.to_string());
    status_.connected = true;
    last_error_.clear();
    const auto stable_at = Clock::now() + 1s;
    while (!stop_.stop_requested()) {
      pass.step();
      if (status_.caught_up_at.load() < stable_at) continue;
      pause_ = first_pause();
      failed_at_.reset();
    }
  }

  void skip_gap(Database& database) {
    Visibility visibility(database);
    const LogPosition end = visibility.snapshot();
    visibility.settle(end);
    Invalidations everything;
    Translator(settings_, database, status_)
        .clear_all(Cause::kLogGap,
                   "the binary log after " + dispatcher_.sent().done.to_string() + " is lost (" +
                       *gap_ + ")",
                   everything);
    dispatcher_.send(std::move(everything));
    dispatcher_.advance(Progress::at(end));
    gap_.reset();
    failed_at_.reset();
  }

  void report(const std::string& error) {
    if (stop_.stop_requested() || std::exchange(last_error_, error) == error) return;
    log_warning("cannot read the binary log, and will try again: " + error);
  }

  const Settings& settings_;
  Dispatcher& dispatcher_;
  Status& status_;
  const std::stop_token stop_;
  Pause pause_ = first_pause();
  std::optional<LogPosition> failed_at_;  // Where the last pass met what may be a gap.
  std::optional<std::string> gap_;        // Its cause, once it is certain.
  std::string last_error_;
};

}  // namespace

void follow(const Settings& settings, Dispatcher& dispatcher, Status& status,
            const std::stop_token& stop) {
  Follower(settings, dispatcher, status, stop).run();
}

}  // namespace memlease::invalidator
