#include "invalidator/binlog/binlog_reader.hpp"

#include <algorithm>
#include <utility>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;
using EventKind = Event::Kind;

// Past this, stop reading ahead in search of proof that the held keys' commits are visible.
constexpr auto kLongestReadAhead = 100ms;

// Only a prepared XA transaction gathers this many: other keys are sent on as they are read.
constexpr std::size_t kMaxPreparedKeys = 100'000;

// A statement is in its client's character set, so any two names outside ASCII may be the same.
bool may_be_same(const std::string& in_statement, const std::string& known) {
  return in_statement == known || (!is_ascii(in_statement) && !is_ascii(known));
}

// Those of `known` that are among a statement's `names`.
Tables among(const Tables& names, Tables known) {
  std::erase_if(known, [&](const TableName& table) {
    return std::ranges::none_of(names, [&](const TableName& name) {
      return may_be_same(name.schema, table.schema) &&
             (name.table.empty() || may_be_same(name.table, table.table));
    });
  });
  return known;
}

}  // namespace

BinlogReader::BinlogReader(const MysqlSettings& settings, const Translator& translator,
                           SchemaVersion& version, const Position& start,
                           const std::stop_token& stop)
    : settings_(settings),
      translator_(translator),
      schema_version_(version),
      database_(settings.login, stop),
      cursor_(make_cursor(database_, start)),
      start_(cursor_->start()),
      stream_(settings.login, stop) {
  load_schema();
  cursor_->request_log(stream_);
}

void BinlogReader::step(Delivery& delivery) {
  const Event event = next_event();
  cursor_->pass(event);
  if (held_.empty()) held_since_ = Clock::now();
  const bool ends_group = apply(event);
  if (ends_group) {
    group_.reset();
    cursor_->end_group();
  }
  if (!held_.empty()) release_if_visible(ends_group, delivery);
  if (!held_.empty() || group_ || Clock::now() - reported_at_ < kProbeInterval) return;
  cursor_->report(delivery);
  reported_at_ = Clock::now();
}

Event BinlogReader::next_event() {
  try {
    if (std::optional<Event> event = decoder_.next_unpacked()) return std::move(*event);
    return decoder_.decode(stream_.next_event());
  } catch (const Unreadable& error) {
    throw LogGap(error.what());
  }
}

bool BinlogReader::apply(const Event& event) {
  switch (event.kind) {
    case EventKind::kOther:
      return false;
    case EventKind::kUnknown:
      if (Invalidations* out = destination()) {
        const std::string why = "the log has an event of type " + std::to_string(event.number);
        translator_.clear(translator_.rules().tables(), {Cause::kLogGap, why}, *out);
      }
      return group_ && group_->opener == EventKind::kBeginStatement;
    case EventKind::kRotate:
    case EventKind::kFormat:
      group_.reset();  // A crash can cut a transaction short.
      return false;
    case EventKind::kBegin:
    case EventKind::kBeginXa:
    case EventKind::kBeginStatement:
      begin_group(event.kind);
      return false;
    case EventKind::kTableMap:
      rows_.map_table(event);
      return false;
    case EventKind::kRows:
      add_rows(event);
      return false;
    case EventKind::kStatement:
      return apply(classify(event.data, event.database)) || !group_ ||
             group_->opener == EventKind::kBeginStatement;
    case EventKind::kXaPrepare:
      if (!group_) return true;
      prepared_[group_->xid] = std::move(group_->prepared);
      cursor_->keep_prepared(group_->xid);
      return true;
    case EventKind::kCommit:
      if (group_) held_.absorb(std::move(group_->prepared));  // XA COMMIT ... ONE PHASE.
      return true;
  }
  return false;
}

bool BinlogReader::apply(const Statement& statement) {
  switch (statement.kind) {
    case Statement::Kind::kBegin:
      if (group_ && group_->opener == EventKind::kBeginStatement)
        group_->opener = EventKind::kBegin;
      return false;
    case Statement::Kind::kEnd:
      return true;
    case Statement::Kind::kXaStart:
      if (group_) group_->opener = EventKind::kBeginXa;
      return false;
    case Statement::Kind::kXaEnd:
      if (group_) group_->xid = statement.xid;
      return false;
    case Statement::Kind::kXaCommit:
      if (!cursor_->is_repeat()) commit_xa(statement.xid);
      [[fallthrough]];
    case Statement::Kind::kXaRollback:
      prepared_.erase(statement.xid);
      cursor_->forget_prepared(statement.xid);
      return true;
    case Statement::Kind::kHarmless:
    case Statement::Kind::kDefinition:
    case Statement::Kind::kWrite:
      add_statement(statement);
      return false;
  }
  return false;
}

void BinlogReader::begin_group(EventKind opener) {
  rows_.forget_tables();
  if (schema_version_ != loaded_version_) load_schema();
  group_ = {.opener = opener};
}

// The schema is that of now, which may be later than the log that is being read. A foreign key that
// is there too early only clears more. For one that is gone too early, the statement that took it
// away is still to come, and clears the tables that it led to.
void BinlogReader::load_schema() {
  loaded_version_ = schema_version_;
  Schema schema = Schema::load(database_, translator_.rules());
  watched_ = std::move(schema.tables);
  cascades_ = Cascades(schema.foreign_keys, translator_.rules());
}

// Null while reading again, for its prepared XA transactions alone, what was already dealt with.
Invalidations* BinlogReader::destination() {
  if (group_ && group_->opener == EventKind::kBeginXa) return &group_->prepared;
  return cursor_->is_repeat() ? nullptr : &held_;
}

void BinlogReader::add_rows(const Event& event) {
  Invalidations* out = destination();
  if (out == nullptr) return;
  if (out->size() <= kMaxPreparedKeys) return rows_.add_rows(event, *out);
  rows_.clear_table(event, {Cause::kXa, "an XA transaction has too many keys to keep"}, *out);
}

void BinlogReader::add_statement(const Statement& statement) {
  Invalidations* out = destination();
  if (out == nullptr) return;
  const std::string what = "the statement '" + statement.verb + " ...'";
  if (statement.kind == Statement::Kind::kWrite) {
    // Through a trigger, a view or a stored function it may reach any table.
    const Tables reached = settings_.trust_statement_text
                               ? cascades_.with_descendants(among(statement.changed, watched_))
                               : translator_.rules().tables();
    const std::string why = what + " was logged in place of its rows (binlog_format is not ROW)";
    return translator_.clear(reached, {Cause::kStatement, why}, *out);
  }
  const Tables defined = among(statement.defined, watched_);
  if (defined.empty()) return;
  Tables changed = among(statement.changed, watched_);
  if (statement.may_unlink) changed.merge(cascades_.with_descendants(defined));
  translator_.clear(changed, {Cause::kDefinition, what + " was run"}, *out);
  cursor_->await_visible();  // Only then does the server describe the new schema.
  ++schema_version_;
}

void BinlogReader::commit_xa(const std::string& xid) {
  if (const auto found = prepared_.find(xid); found == prepared_.end()) {
    translator_.clear(translator_.rules().tables(),
                      {Cause::kXa, "an XA transaction that was prepared unseen has committed"},
                      held_);
  } else if (found->second.empty()) {
    return;
  } else {
    held_.absorb(std::move(found->second));
  }
  cursor_->await_xa_commit(xid);
}

void BinlogReader::release_if_visible(bool at_commit, Delivery& delivery) {
  if (!at_commit || !cursor_->try_await_visible()) {
    const bool after_log_event = !at_commit && !group_;  // A rotation, a checkpoint or a heartbeat.
    if (!after_log_event && held_.size() < kMaxHeldKeys &&
        Clock::now() - held_since_ < kLongestReadAhead) {
      return;
    }
    cursor_->await_visible();
  }
  delivery.send(std::exchange(held_, {}));
}

}  // namespace memlease::invalidator
