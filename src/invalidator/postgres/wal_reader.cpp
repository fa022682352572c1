#include "invalidator/postgres/wal_reader.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "invalidator/postgres/slot.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;
using MessageKind = Message::Kind;
using Mode = PostgresDatabase::Mode;

constexpr auto kCatalogInterval = 400ms;
constexpr auto kLongestWait = 50ms;

// The server sends each row by itself, and to wake a reader costs it more than to decode one. So
// after this many, the reader lets them gather, for less time than fills a Unix socket.
constexpr std::size_t kBulkChanges = 200;
constexpr auto kGatherTime = 400us;

// The slot is invalidated; the slot or the publication is gone; a file of the log is gone.
bool is_gap(const DatabaseError& error) {
  return error.code() == "55000" || error.code() == "42704" || error.code() == "58P01";
}

}  // namespace

WalReader::WalReader(WalContext& context, const Position& start, const std::stop_token& stop)
    : context_(context),
      translator_(context.translator),
      database_(context.settings, Mode::kSql, stop),
      stream_(context.settings, Mode::kReplication, stop),
      loader_(database_, translator_.rules(), context.settings.publication) {
  database_.query(
      "PREPARE look AS SELECT pg_current_snapshot(), CASE WHEN pg_is_in_recovery()"
      " THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END");
  try {
    open(start);
  } catch (const DatabaseError& error) {
    if (is_gap(error) && !start.empty()) throw LogGap(error.what());
    throw;
  }
  start_ = start.empty() ? position_.to_string() : start;
  first_lsn_ = position_.lsn;
  context.has_streamed = true;
}

void WalReader::open(const Position& start) {
  const std::string& name = context_.settings.slot;
  Slot slot(name, database_, stream_);
  if (slot.stays_in_use()) {  // After a break in the network, that may be this program's last try.
    throw DatabaseError(
        context_.has_streamed ? DatabaseError::Kind::kOutage : DatabaseError::Kind::kRefusal,
        "the slot " + name + " is in use; give each invalidator a slot of its own");
  }
  const Database::Row system = stream_.query("IDENTIFY_SYSTEM").at(0);
  const std::string history = system.at(0) + "/" + system.at(1);
  if (start.empty()) {
    position_ = {history, slot.renew(context_.slot_is_temporary)};
  } else {
    position_ = WalPosition::parse(start);
    if (position_.history != history) throw LogGap("the database has failed over or been replaced");
    slot.check_keeps(position_.lsn);
  }
  take_snapshot();
  if (position_.lsn > log_end_) throw LogGap("it ends before the saved position");
  add_definition_changes();
  slot.stream(position_.lsn, context_.settings.publication);
}

void WalReader::step(Delivery& delivery) {
  if (const std::optional<Message> message = next_message()) apply(*message, delivery);
  if (Clock::now() - reported_at_ >= kProbeInterval) report(delivery);
}

std::optional<Message> WalReader::next_message() try {
  const bool is_bulk = changes_in_a_row_ > kBulkChanges;
  const std::optional<std::string_view> bytes = stream_.receive(is_bulk ? 0ms : kLongestWait);
  if (bytes) return Message::decode(*bytes, block_ != nullptr);
  if (is_bulk) std::this_thread::sleep_for(kGatherTime);
  return std::nullopt;
} catch (const Unreadable& error) {
  throw LogGap(error.what());
} catch (const DatabaseError& error) {
  if (is_gap(error)) throw LogGap(error.what());
  throw;
}

void WalReader::apply(const Message& message, Delivery& delivery) {
  Layouts& layouts = block_ != nullptr ? block_->layouts : layouts_;
  switch (message.kind) {
    case MessageKind::kOther:
      return;
    case MessageKind::kKeepalive:  // This is what moves the slot on while the mapped tables are
                                   // idle.
      if (!committed_) position_.lsn = std::max(position_.lsn, message.end);
      return;
    case MessageKind::kBegin:
      committed_.emplace().xid = message.xid;
      return;
    case MessageKind::kCommit:
      commit(current(), message.end, delivery);
      return committed_.reset();
    case MessageKind::kBlockStart:
      block_ = &running_[message.xid];
      block_->xid = message.xid;
      return;
    case MessageKind::kBlockEnd:
      block_ = nullptr;
      changes_in_a_row_ = 0;
      return;
    case MessageKind::kBlocksCommit:
      commit(running_[message.xid], message.end, delivery);
      [[fallthrough]];
    case MessageKind::kBlocksAbort:
      running_.erase(message.xid);
      block_ = nullptr;
      return;
    case MessageKind::kRelation:
      layouts[message.relation] = message.columns;
      return;
    case MessageKind::kInsert:
    case MessageKind::kUpdate:
    case MessageKind::kDelete:
      ++changes_in_a_row_;
      current().add_change(message, layouts[message.relation], catalog_, translator_);
      if (current().keys.size() >= kMaxHeldKeys) make_room(delivery);
      return;
    case MessageKind::kTruncate:
      return current().add_truncation(message, catalog_, translator_);
  }
}

void WalReader::commit(Transaction& transaction, Lsn end, Delivery& delivery) {
  changes_in_a_row_ = 0;
  if (!snapshot_->shows(transaction.xid)) hidden_.push_back(transaction.xid);
  for (auto& [relation, layout] : transaction.layouts) layouts_[relation] = std::move(layout);
  if (transaction.truncates) {  // Or the next look at the catalog would clear the table again.
    await_visible({transaction.xid});
    add_definition_changes();
  }
  transaction.add_late_joiners(catalog_, translator_);
  if (!transaction.keys.empty() || transaction.spool) await_visible({transaction.xid});
  if (transaction.spool) {
    while (std::optional<Invalidations> batch = transaction.spool->read()) {
      delivery.send(std::move(*batch));
      keep_alive();
    }
    if (transaction.spool->has_failed()) {
      const std::string why =
          "a large transaction's keys found no room in " + context_.spool_folder.string();
      translator_.clear(transaction.tables, {Cause::kUnreadableRow, why}, transaction.keys);
    }
  }
  transaction.keys.absorb(std::exchange(redefined_, {}));
  if (!transaction.keys.empty()) delivery.send(std::move(transaction.keys));
  position_.lsn = std::max(position_.lsn, end);
}

void WalReader::make_room(Delivery& delivery) {
  Invalidations keys = std::exchange(current().keys, {});
  if (block_ == nullptr) {
    await_visible({current().xid});
    return delivery.send(std::move(keys));
  }
  if (!block_->spool) block_->spool.emplace(context_.spool_folder);
  block_->spool->write(keys);
}

Transaction& WalReader::current() {
  if (block_ != nullptr) return *block_;
  if (!committed_) throw LogGap("a change came outside a transaction");
  return *committed_;
}

void WalReader::add_definition_changes() {
  catalog_at_ = Clock::now();
  catalog_ = loader_.load();
  Tables changed;
  for (const auto& [table, fingerprint] : position_.fingerprints) {
    const auto now = catalog_.fingerprints.find(table);
    if (now != catalog_.fingerprints.end() && now->second != fingerprint) changed.insert(table);
  }
  position_.fingerprints = catalog_.fingerprints;
  if (changed.empty()) return;
  await_visible(hidden_);  // Their rows may have been passed over.
  translator_.clear(changed, {Cause::kDefinition, "a table was rewritten, altered or replaced"},
                    redefined_);
}

void WalReader::report(Delivery& delivery) {
  reported_at_ = Clock::now();
  if (reported_at_ - catalog_at_ >= kCatalogInterval) add_definition_changes();
  if (!redefined_.empty()) delivery.send(std::exchange(redefined_, {}));
  take_snapshot();
  std::optional<Clock::time_point> as_of =
      probe_.update(log_end_, reported_at_, [this](Lsn end) { return position_.lsn >= end; });
  if (as_of) as_of = std::min(*as_of, catalog_at_);
  delivery.advance(position_.to_string(), as_of);
  answer_server();
}

void WalReader::await_visible(std::vector<Xid> transactions) {
  const auto are_visible = [&] {
    std::erase_if(transactions, [this](Xid xid) { return snapshot_->shows(xid); });
    return transactions.empty();
  };
  if (are_visible()) return;
  poll_until([&] {
    take_snapshot();
    keep_alive();
    return are_visible();
  });
}

void WalReader::take_snapshot() {
  const Database::Row row = database_.query("EXECUTE look").at(0);
  snapshot_.emplace(row[0]);
  log_end_ = parse_lsn(row[1]);
  std::erase_if(hidden_, [this](Xid xid) { return snapshot_->shows(xid); });
}

// The server drops a subscriber that is silent for long.
void WalReader::keep_alive() {
  if (Clock::now() - answered_at_ > 1s) answer_server();
}

void WalReader::answer_server() {
  answered_at_ = Clock::now();
  Lsn released = 0;  // Which says nothing.
  if (const Position text = context_.released.get(); text.starts_with("postgresql ")) {
    const WalPosition position = WalPosition::parse(text);
    // Just after a gap, it is still one of the log that was lost.
    if (position.history == position_.history && position.lsn >= first_lsn_ &&
        position.lsn <= position_.lsn) {
      released = position.lsn;
    }
  }
  stream_.send(encode_progress(position_.lsn, released));
}

}  // namespace memlease::invalidator
