#include <map>
#include <optional>
#include <utility>

#include "invalidator/binlog/cursor.hpp"
#include "invalidator/binlog/gtid_set.hpp"
#include "invalidator/lag_probe.hpp"

namespace memlease::invalidator {
namespace {

constexpr std::string_view kMark = "mysql ";

// A position is the set of transactions that need not be sent again. A transaction joins the
// server's gtid_executed once its storage engine has committed it, so that set is what is visible.
class GtidCursor : public Cursor {
 public:
  GtidCursor(Database& database, const Position& start) : database_(database) {
    if (!start.empty() && !start.starts_with(kMark)) {
      throw LogGap("the saved position is not MySQL's");
    }
    if (!start.empty()) visible_ = GtidSet::parse(start.substr(kMark.size()));
    read_ = visible_;
    refresh();
    if (start.empty()) read_ = visible_;
  }

  Position start() const override { return std::string(kMark) + read_.to_string(); }
  void request_log(MysqlDatabase& stream) const override {
    stream.request_log_without(read_.encode());
  }

  void pass(const Event& event) override {
    if (event.kind == Event::Kind::kBeginStatement) current_ = event.gtid;
  }

  void end_group() override {
    if (current_) read_.add(*current_);
  }

  bool is_repeat() const override { return false; }

  void keep_prepared(const std::string& xid) override {
    if (current_) prepared_[xid] = *current_;
  }
  void forget_prepared(const std::string& xid) override { prepared_.erase(xid); }
  void await_xa_commit(const std::string& /*xid*/) override {}

  bool try_await_visible() override {
    await_visible();
    return true;
  }

  void await_visible() override {
    if (!current_ || visible_.contains(*current_)) return;
    poll_until([this] {
      refresh();
      return visible_.contains(*current_);
    });
  }

  // What is not yet visible is left out, so that any server which lacks part of a position has
  // lost something that readers may have seen.
  void report(Delivery& delivery) override {
    const Clock::time_point now = Clock::now();
    refresh();
    GtidSet done = read_.intersection(visible_);
    for (const auto& [xid, gtid] : prepared_) done.remove(gtid);
    const auto has_read = [this](const GtidSet& other) { return read_.contains(other); };
    delivery.advance(std::string(kMark) + done.to_string(), probe_.update(visible_, now, has_read));
  }

 private:
  void refresh() {
    GtidSet executed = GtidSet::parse(database_.value("SELECT @@global.gtid_executed"));
    if (!executed.contains(visible_)) {
      throw LogGap("the server lacks transactions that were visible before");
    }
    visible_ = std::move(executed);
  }

  Database& database_;
  GtidSet read_;
  GtidSet visible_;
  std::optional<Gtid> current_;  // Of the last group that began.
  std::map<std::string, Gtid> prepared_;
  LagProbe<GtidSet> probe_;
};

}  // namespace

std::unique_ptr<Cursor> gtid_cursor(Database& database, const Position& start) {
  return std::make_unique<GtidCursor>(database, start);
}

}  // namespace memlease::invalidator
