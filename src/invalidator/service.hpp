#pragma once

#include <optional>
#include <string>
#include <vector>

#include "invalidator/dispatcher.hpp"
#include "invalidator/follower.hpp"
#include "invalidator/state_file.hpp"
#include "invalidator/task.hpp"

namespace memlease::invalidator {

// The invalidator at work: a thread that follows the log, one that checks the database again, and
// one for each cache server. Its owner's thread calls all but health() and metrics().
class Service {
 public:
  Service(const Config& config, Source& source, const Translator& translator, StateFile& state_file,
          Status& status);

  // Notes what the checks before the start found, so that a later run clears what was hidden.
  void remember(const Faults& faults);

  void start(bool from_now);

  // Clears the tables whose faults are mended, and saves the state. Returns false if the work
  // cannot go on.
  bool tend();

  // What will leave keys stale until someone mends it.
  std::vector<std::string> refusals() const;

  // Makes a last try at the backlogs, saves the state, and throws whatever ended the work.
  void stop();

  std::string health() const;
  std::string metrics() const;

 private:
  void clear_mended(const Tables& unseen_now);
  void save();

  Source& source_;
  const Translator& translator_;
  StateFile& state_file_;
  Status& status_;
  State state_;
  Dispatcher dispatcher_;
  Follower follower_;
  Shared<Faults> faults_;
  std::optional<Task> following_;
  std::optional<Task> checking_;
};

}  // namespace memlease::invalidator
