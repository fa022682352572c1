#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "invalidator/source.hpp"
#include "invalidator/task.hpp"
#include "invalidator/translator.hpp"

namespace memlease::invalidator {

// Keeps a reader running. It connects again after any failure of the database. If part of the log
// is gone, it clears every mapped table and goes on from the log's end.
class Follower : private Delivery {
 public:
  Follower(Source& source, const Translator& translator, Delivery& delivery, Status& status)
      : source_(source), translator_(translator), delivery_(delivery), status_(status) {}

  // Reads from `start` until `stop` is requested. With an empty `start` it reads from now, and
  // first clears every table unless `nothing_missed`. Throws DatabaseError if the database refuses
  // the first reading.
  void run(Position start, bool nothing_missed, const std::stop_token& stop);

  // Why the database now refuses to be read; empty if it does not. Any thread may ask.
  std::string refusal() const { return refusal_.get(); }

 private:
  void send(Invalidations invalidations) override { delivery_.send(std::move(invalidations)); }
  void advance(Position position, std::optional<Clock::time_point> as_of) override;

  void read(const std::stop_token& stop);
  void report(const std::string& error);

  Source& source_;
  const Translator& translator_;
  Delivery& delivery_;
  Status& status_;

  Position position_;
  std::string gap_;  // Why changes before the next reader's start may be missed; empty if none are.
  bool has_read_ = false;
  std::optional<Clock::time_point> caught_up_at_;
  std::optional<Position> suspect_;  // Where the last reader met what may be a gap.
  std::string last_error_;
  Shared<std::string> refusal_;
};

}  // namespace memlease::invalidator
