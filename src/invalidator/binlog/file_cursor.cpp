#include <algorithm>
#include <iomanip>
#include <limits>
#include <map>
#include <sstream>
#include <utility>

#include "invalidator/binlog/cursor.hpp"
#include "invalidator/binlog/log_position.hpp"
#include "invalidator/binlog/visibility.hpp"
#include "invalidator/lag_probe.hpp"

namespace memlease::invalidator {
namespace {

using EventKind = Event::Kind;

// A position between two groups, from which the log can be read again.
struct Bookmark {
  LogPosition position;
  // Tells the file from a namesake on another server, or after RESET MASTER. Zero: not yet known.
  std::uint64_t file_id = 0;
};

// How far the log has been dealt with. Its text is that of the first state files.
struct Progress {
  Bookmark resume;  // Before `done` only while an XA transaction is prepared and undecided.
  LogPosition done;

  static Progress parse(const Position& text) {
    Progress progress;
    auto& [resume, done] = progress;
    std::istringstream stream(text);
    stream >> std::quoted(resume.position.file) >> resume.position.offset >> resume.file_id >>
        std::quoted(done.file) >> done.offset;
    if (!stream || !text.starts_with('"')) throw LogGap("the saved position is not MariaDB's");
    return progress;
  }

  Position to_string() const {
    std::ostringstream text;
    text << std::quoted(resume.position.file) << ' ' << resume.position.offset << ' '
         << resume.file_id << ' ' << std::quoted(done.file) << ' ' << done.offset;
    return text.str();
  }
};

class FileCursor : public Cursor {
 public:
  FileCursor(Database& database, const Position& start) : visibility_(database) {
    if (start.empty()) {
      start_.resume.position = start_.done = visibility_.snapshot();
      visibility_.settle(start_.done);
    } else {
      start_ = Progress::parse(start);
    }
    place_ = start_.resume;
  }

  Position start() const override { return start_.to_string(); }

  void request_log(MysqlDatabase& stream) const override {
    if (position().offset > std::numeric_limits<std::uint32_t>::max()) {
      throw LogGap("a replica cannot start beyond 4 GiB into a file");
    }
    stream.request_log(position().file, static_cast<std::uint32_t>(position().offset));
  }

  void pass(const Event& event) override {
    if (event.kind == EventKind::kRotate) return rotate({std::string(event.data), event.number});
    if (event.kind == EventKind::kBeginXa) xa_start_ = place_;
    if (event.kind == EventKind::kFormat) {
      if (place_.file_id != 0 && place_.file_id != event.stamp) {
        throw LogGap(position().file + " is now another file of the same name");
      }
      place_.file_id = event.stamp;
    }
    if (event.end == 0) return;
    // The header has only the low 32 bits, and one transaction can outgrow those.
    const auto advance =
        static_cast<std::int32_t>(event.end - static_cast<std::uint32_t>(position().offset));
    if (advance > 0) place_.position.offset += advance;
  }

  void end_group() override {}
  bool is_repeat() const override { return position() <= start_.done; }

  void keep_prepared(const std::string& xid) override { prepared_[xid] = xa_start_; }
  void forget_prepared(const std::string& xid) override { prepared_.erase(xid); }
  void await_xa_commit(const std::string& xid) override {
    visibility_.await_xa_commit(position(), xid);
  }

  bool try_await_visible() override {
    if (!visibility_.is_known(position())) visibility_.await_commit(position());
    return visibility_.is_known(position());
  }

  void await_visible() override { visibility_.settle(position()); }

  void report(Delivery& delivery) override {
    if (place_.file_id == 0) return;  // The file's first event, which has that, comes next.
    const Clock::time_point now = Clock::now();
    const LogPosition end = visibility_.snapshot();
    if (position() > end) visibility_.check_log_reaches(position());
    Progress progress{place_, std::max(position(), start_.done)};
    for (const auto& [xid, start] : prepared_) {
      if (start.position < progress.resume.position) progress.resume = start;
    }
    const auto has_read = [this](const LogPosition& other) { return position() >= other; };
    delivery.advance(progress.to_string(), probe_.update(end, now, has_read));
  }

 private:
  const LogPosition& position() const { return place_.position; }

  void rotate(LogPosition next) {
    if (next < position()) throw LogGap("it starts anew at " + next.to_string());
    if (next.file != position().file) place_ = {std::move(next)};
  }

  Visibility visibility_;
  Progress start_;
  Bookmark place_;  // The end of the last event.
  Bookmark xa_start_;
  std::map<std::string, Bookmark> prepared_;
  LagProbe<LogPosition> probe_;
};

}  // namespace

std::unique_ptr<Cursor> file_cursor(Database& database, const Position& start) {
  return std::make_unique<FileCursor>(database, start);
}

}  // namespace memlease::invalidator
