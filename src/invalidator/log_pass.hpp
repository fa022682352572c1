#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "invalidator/dispatcher.hpp"
#include "invalidator/log_stream.hpp"
#include "invalidator/translator.hpp"
#include "invalidator/visibility.hpp"

namespace memlease::invalidator {

// One reading of the log, from where the dispatcher stands until a connection fails.
//
// A transaction reaches the log whole, at its commit, so its keys can be sent on while the rest of
// it is still being read, and its size does not matter. Only XA logs rows before they commit.
class LogPass {
 public:
  LogPass(const Settings& settings, Database& database, Dispatcher& dispatcher, Status& status,
          const std::stop_token& stop);

  // Deals with the next event. Throws DatabaseError or LogGap.
  void step();

 private:
  // A transaction or a lone statement.
  struct Group {
    Event::Kind opener;
    Bookmark start;
    std::string xid;
    Invalidations prepared;  // Only after kBeginXa.
  };

  struct Probe {
    LogPosition snapshot;
    Clock::time_point taken;
  };

  const LogPosition& position() const { return stream_.place().position; }

  // Each returns whether the event ends a group.
  bool apply(const Event& event, const Bookmark& event_start);
  bool apply(const Statement& statement);

  Invalidations* destination();
  void commit_xa(const std::string& xid);
  void release_if_visible(bool at_commit);
  void record_progress();
  void measure_lag();

  Dispatcher& dispatcher_;
  Status& status_;
  const Progress start_;
  Translator translator_;
  Visibility visibility_;
  LogStream stream_;

  std::optional<Group> group_;
  std::map<std::string, Group> prepared_;  // XA transactions that await their outcome, by xid.
  Invalidations held_;                     // Committed in the log, but perhaps not visible yet.
  Clock::time_point held_since_;
  Probe probe_;
};

}  // namespace memlease::invalidator
