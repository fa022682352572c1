// All that is particular to a kind of database lies behind Source and Reader.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "invalidator/errors.hpp"
#include "invalidator/invalidations.hpp"
#include "invalidator/pause.hpp"
#include "invalidator/rule.hpp"

namespace memlease::invalidator {

// A place between two transactions in a database's log, as text that only its Source understands.
// The empty position is no place.
using Position = std::string;

// A reader sends on what it holds at this size, even within a transaction.
inline constexpr std::size_t kMaxHeldKeys = 5'000;

// How often a reader asks the database how far its log reaches.
inline constexpr std::chrono::milliseconds kProbeInterval{150};

// Where a reader's findings go.
class Delivery {
 public:
  virtual ~Delivery() = default;

  // The commits behind `invalidations` must be visible to the database's readers: a key deleted any
  // sooner could be filled again with the old row.
  virtual void send(Invalidations invalidations) = 0;

  // Says that everything before `position` has been sent, and, if `as_of` is given, that this
  // includes all that was visible at that time.
  virtual void advance(Position position, std::optional<Clock::time_point> as_of) = 0;
};

// Something that keeps the rules from working on a database.
struct Fault {
  enum class Weight {
    kWarning,  // Nothing can go stale by it. It fails only --check.
    kError,    // Refused at the start. Later, the reader makes up for it by clearing.
    kBlind,    // Changes to `tables` do not reach the log.
    kFatal,    // To read on would harm the database.
  };

  Weight weight;
  std::string text;  // Names the cause, and the cure.
  Tables tables;

  bool operator==(const Fault&) const = default;
};

using Faults = std::vector<Fault>;

// One reading of the log, on connections of its own, until one fails.
class Reader {
 public:
  virtual ~Reader() = default;

  virtual Position start() const = 0;

  // Deals with the next event, or waits a moment for one. Throws DatabaseError or LogGap.
  virtual void step(Delivery& delivery) = 0;
};

// Looks for faults, on a connection of its own. Every call may throw DatabaseError.
class Inspector {
 public:
  virtual ~Inspector() = default;

  // Cheap enough to call every second.
  virtual Faults inspect() = 0;

  // Throws unless the database would let this user read its log. Changes nothing.
  virtual void try_reading() = 0;
};

// A database. Thread-safe. Once `stop` is requested, the calls of what it made fail at once.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::unique_ptr<Inspector> inspector(const std::stop_token& stop) = 0;

  // Reads from `start` or, if that is empty, from a place before which every commit is visible.
  // Throws DatabaseError or LogGap.
  virtual std::unique_ptr<Reader> reader(const Position& start, const std::stop_token& stop) = 0;

  // Says that the log before `position` will not be asked for again.
  virtual void release(const Position& position) = 0;
};

}  // namespace memlease::invalidator
