#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "invalidator/binlog/cursor.hpp"
#include "invalidator/binlog/event_decoder.hpp"
#include "invalidator/binlog/row_translator.hpp"
#include "invalidator/binlog/schema.hpp"
#include "invalidator/binlog/statement.hpp"

namespace memlease::invalidator {

// Counts the times that anyone has seen the schema change. Whoever holds a Schema loads it anew
// when this moves.
using SchemaVersion = std::atomic<std::uint64_t>;

// Reads the binary log of MariaDB or MySQL.
//
// A transaction reaches the log whole, at its commit, so its keys can be sent on while the rest of
// it is still being read, and its size does not matter. Only XA logs rows before they commit.
class BinlogReader : public Reader {
 public:
  BinlogReader(const MysqlSettings& settings, const Translator& translator, SchemaVersion& version,
               const Position& start, const std::stop_token& stop);

  Position start() const override { return start_; }
  void step(Delivery& delivery) override;

 private:
  // A transaction or a lone statement.
  struct Group {
    Event::Kind opener;
    std::string xid;
    Invalidations prepared;  // Only after kBeginXa.
  };

  Event next_event();

  // Each returns whether the event ends a group.
  bool apply(const Event& event);
  bool apply(const Statement& statement);

  void begin_group(Event::Kind opener);
  void load_schema();
  Invalidations* destination();
  void add_rows(const Event& event);
  void add_statement(const Statement& statement);
  void commit_xa(const std::string& xid);
  void release_if_visible(bool at_commit, Delivery& delivery);

  const MysqlSettings& settings_;
  const Translator& translator_;
  SchemaVersion& schema_version_;

  MysqlDatabase database_;
  std::unique_ptr<Cursor> cursor_;
  const Position start_;
  MysqlDatabase stream_;
  EventDecoder decoder_;

  std::uint64_t loaded_version_ = 0;
  Tables watched_;  // As in Schema::tables.
  Cascades cascades_;
  ColumnText column_text_{database_};
  RowTranslator rows_{translator_, cascades_, column_text_, database_.flavor()};

  std::optional<Group> group_;
  std::map<std::string, Invalidations> prepared_;  // XA transactions that await their outcome.
  Invalidations held_;                             // Committed in the log, but perhaps not visible.
  Clock::time_point held_since_;
  Clock::time_point reported_at_;
};

}  // namespace memlease::invalidator
