#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <vector>

#include "invalidator/lag_probe.hpp"
#include "invalidator/postgres/catalog.hpp"
#include "invalidator/postgres/snapshot.hpp"
#include "invalidator/postgres/transaction.hpp"
#include "invalidator/postgres/wal_position.hpp"
#include "invalidator/task.hpp"
#include "invalidator/translator.hpp"

namespace memlease::invalidator {

// What the readers of one source share.
struct WalContext {
  PostgresSettings settings;
  bool slot_is_temporary;
  std::filesystem::path spool_folder;
  const Translator& translator;
  Shared<Position> released;
  bool has_streamed = false;
};

// Reads PostgreSQL's log by logical replication.
//
// Most transactions are sent whole after their commit, so their keys can be sent on while the rest
// is still being read. One that outgrows the server's logical_decoding_work_mem is sent while it
// runs, which spares the server from writing it to disk; its keys wait in a file.
class WalReader : public Reader {
 public:
  WalReader(WalContext& context, const Position& start, const std::stop_token& stop);

  Position start() const override { return start_; }
  void step(Delivery& delivery) override;

 private:
  void open(const Position& start);
  std::optional<Message> next_message();
  void apply(const Message& message, Delivery& delivery);
  void commit(Transaction& transaction, Lsn end, Delivery& delivery);
  void make_room(Delivery& delivery);
  Transaction& current();
  void add_definition_changes();
  void report(Delivery& delivery);
  void await_visible(std::vector<Xid> transactions);
  void take_snapshot();
  void keep_alive();
  void answer_server();

  WalContext& context_;
  const Translator& translator_;
  PostgresDatabase database_;
  PostgresDatabase stream_;
  CatalogLoader loader_;

  Position start_;
  Lsn first_lsn_ = 0;
  WalPosition position_;  // The end of the last transaction.
  Catalog catalog_;
  Invalidations redefined_;  // The keys of tables whose fingerprints have changed, until sent.
  Layouts layouts_;

  std::optional<Transaction> committed_;  // The one that is being sent whole.
  std::map<Xid, Transaction> running_;
  Transaction* block_ = nullptr;  // Of those, the one that is being sent.
  std::size_t changes_in_a_row_ = 0;

  std::optional<Snapshot> snapshot_;
  Lsn log_end_ = 0;          // As of that snapshot.
  std::vector<Xid> hidden_;  // Commits that have been read, and that it does not show.

  LagProbe<Lsn> probe_;
  Clock::time_point reported_at_;
  Clock::time_point answered_at_;
  Clock::time_point catalog_at_;
};

}  // namespace memlease::invalidator
