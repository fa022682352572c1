#include "invalidator/follower.hpp"

#include <utility>

#include "invalidator/log.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;

// A reader that has lasted this long has overcome whatever ended the one before.
constexpr auto kStableAfter = 1s;

Pause first_pause() { return {50ms, 1s}; }

}  // namespace

void Follower::run(Position start, bool nothing_missed, const std::stop_token& stop) {
  position_ = std::move(start);
  if (position_.empty() && !nothing_missed) {
    gap_ =
        "no position was saved, so changes may have been missed (--from-now says that none were)";
  }
  Pause pause = first_pause();
  do {
    const Clock::time_point stable_at = Clock::now() + kStableAfter;
    std::string error;
    bool may_be_gap = false;
    try {
      read(stop);
    } catch (const DatabaseError& failure) {
      error = failure.what();
      if (!failure.is_outage() && !has_read_ && !stop.stop_requested()) throw;
      refusal_.exchange(failure.is_outage() ? "" : "the database refuses to be read: " + error);
    } catch (const LogGap& failure) {
      error = failure.what();
      may_be_gap = true;
    }
    status_.connected = false;
    if (stop.stop_requested()) return;
    report(error);
    if (caught_up_at_ > stable_at) {
      pause = first_pause();
      suspect_.reset();
    }
    // A server that shuts down can end the stream as a gap does, but not twice in a row.
    if (!may_be_gap) {
      suspect_.reset();
    } else if (std::exchange(suspect_, position_) == position_) {
      gap_ = "part of the database's log is lost (" + error + ")";
      position_.clear();
      suspect_.reset();
    }
  } while (pause.sleep(stop));
}

void Follower::advance(Position position, std::optional<Clock::time_point> as_of) {
  position_ = position;
  if (as_of) caught_up_at_ = as_of;
  delivery_.advance(std::move(position), as_of);
}

void Follower::read(const std::stop_token& stop) {
  const std::unique_ptr<Reader> reader = source_.reader(position_, stop);
  if (position_.empty()) {
    Invalidations everything;
    if (!gap_.empty()) {
      translator_.clear(translator_.rules().tables(), {Cause::kLogGap, gap_}, everything);
    }
    send(std::move(everything));
    gap_.clear();
    advance(reader->start(), std::nullopt);
  }
  reader->step(*this);
  log_info("following the database's log");
  status_.connected = has_read_ = true;
  last_error_.clear();
  refusal_.exchange("");
  while (!stop.stop_requested()) reader->step(*this);
}

void Follower::report(const std::string& error) {
  if (std::exchange(last_error_, error) == error) return;
  log_warning("cannot read the database's log, and will try again: " + error);
}

}  // namespace memlease::invalidator
