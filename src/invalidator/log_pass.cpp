#include "invalidator/log_pass.hpp"

#include <algorithm>
#include <utility>

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;
using Kind = Event::Kind;

// Past either, stop reading ahead in search of proof that the held keys' commits are visible.
constexpr std::size_t kMaxHeldKeys = 10'000;
constexpr auto kLongestHold = 100ms;

constexpr auto kProbeInterval = 400ms;

}  // namespace

LogPass::LogPass(const Settings& settings, Database& database, Dispatcher& dispatcher,
                 Status& status, const std::stop_token& stop)
    : dispatcher_(dispatcher),
      status_(status),
      start_(dispatcher.sent()),
      translator_(settings, database, status),
      visibility_(database),
      stream_(settings.login, start_.resume, stop) {}

void LogPass::step() {
  const Bookmark event_start = stream_.place();
  const Event event = stream_.next();
  if (held_.empty()) held_since_ = Clock::now();
  const bool ends_group = apply(event, event_start);
  if (ends_group) group_.reset();
  if (!held_.empty()) release_if_visible(ends_group);
  if (!held_.empty()) return;
  if (!group_) record_progress();
  measure_lag();
}

bool LogPass::apply(const Event& event, const Bookmark& event_start) {
  switch (event.kind) {
    case Kind::kOther:
      return false;
    case Kind::kNewFile:
      group_.reset();  // A crash can cut a transaction short.
      return false;
    case Kind::kBegin:
    case Kind::kBeginXa:
    case Kind::kBeginStatement:
      translator_.forget_tables();
      group_ = {.opener = event.kind, .start = event_start};
      return false;
    case Kind::kTableMap:
      translator_.map_table(event);
      return false;
    case Kind::kRows:
      if (Invalidations* out = destination()) translator_.rows(event, *out);
      return false;
    case Kind::kStatement:
      return apply(classify(event.data, event.database)) || !group_ ||
             group_->opener == Kind::kBeginStatement;
    case Kind::kXaPrepare:
      if (group_) prepared_[group_->xid] = *group_;
      return true;
    case Kind::kCommit:
      return true;
  }
  return false;
}

bool LogPass::apply(const Statement& statement) {
  switch (statement.kind) {
    case Statement::Kind::kHarmless:
      return false;
    case Statement::Kind::kEnd:
      return true;
    case Statement::Kind::kXaEnd:
      if (group_) group_->xid = statement.xid;
      return false;
    case Statement::Kind::kXaCommit:
      if (position() > start_.done) commit_xa(statement.xid);
      [[fallthrough]];
    case Statement::Kind::kXaRollback:
      prepared_.erase(statement.xid);
      return true;
    case Statement::Kind::kDefinition:
    case Statement::Kind::kWrite:
      if (Invalidations* out = destination()) translator_.statement(statement, *out);
      return false;
  }
  return false;
}

// Null while reading again, for its prepared XA transactions alone, what was already dealt with.
Invalidations* LogPass::destination() {
  if (group_ && group_->opener == Kind::kBeginXa) return &group_->prepared;
  return position() > start_.done ? &held_ : nullptr;
}

void LogPass::commit_xa(const std::string& xid) {
  if (const auto found = prepared_.find(xid); found == prepared_.end()) {
    translator_.clear_all(Cause::kXa, "an XA transaction that was prepared unseen has committed",
                          held_);
  } else {
    auto& [keys, prefixes] = found->second.prepared;
    if (found->second.prepared.empty()) return;
    held_.keys.insert(held_.keys.end(), keys.begin(), keys.end());
    held_.prefixes.merge(prefixes);
  }
  visibility_.await_xa_commit(position(), xid);
}

void LogPass::release_if_visible(bool at_commit) {
  if (at_commit && !visibility_.is_known(position())) visibility_.await_commit(position());
  const bool after_log_event = !at_commit && !group_;  // A rotation or a checkpoint.
  if (after_log_event || held_.keys.size() > kMaxHeldKeys ||
      Clock::now() - held_since_ > kLongestHold) {
    visibility_.settle(position());
  }
  if (visibility_.is_known(position())) dispatcher_.send(std::exchange(held_, {}));
}

void LogPass::record_progress() {
  Bookmark resume = stream_.place();
  if (resume.file_id == 0) return;  // The file's first event, which has that, comes next.
  for (const auto& [xid, group] : prepared_) {
    if (group.start.position < resume.position) resume = group.start;
  }
  dispatcher_.advance({std::move(resume), std::max(position(), start_.done)});
}

// Event timestamps would count a replica's own delay, and the difference between two clocks.
void LogPass::measure_lag() {
  if (position() < probe_.snapshot) return;
  if (!probe_.snapshot.file.empty()) status_.caught_up_at = probe_.taken;
  const Clock::time_point now = Clock::now();
  if (now - probe_.taken < kProbeInterval) return;
  probe_ = {visibility_.snapshot(), now};
  if (position() > probe_.snapshot) visibility_.check_log_reaches(position());
  if (position() >= probe_.snapshot) status_.caught_up_at = now;
}

}  // namespace memlease::invalidator
