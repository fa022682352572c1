#pragma once

#include <optional>
#include <utility>

#include "invalidator/pause.hpp"

namespace memlease::invalidator {

// Tells the time up to which a reader has read, from where the log ended at known times. The
// timestamps of events would count a replica's own delay, and the difference between two clocks.
template <typename End>
class LagProbe {
 public:
  // The log reached `end` at `time` or later. `has_read` says whether an end has been read.
  template <typename Predicate>
  std::optional<Clock::time_point> update(const End& end, Clock::time_point time,
                                          Predicate has_read) {
    if (has_read(end)) {
      awaited_.reset();
      return time;
    }
    if (awaited_ && !has_read(awaited_->first)) return std::nullopt;
    const auto reached = std::exchange(awaited_, {{end, time}});
    return reached ? std::optional(reached->second) : std::nullopt;
  }

 private:
  std::optional<std::pair<End, Clock::time_point>> awaited_;
};

}  // namespace memlease::invalidator
