#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "invalidator/pause.hpp"

namespace memlease::invalidator {

// Why a change could not be turned into keys.
enum class Cause { kDefinition, kStatement, kUnreadableRow, kCascade, kXa, kLogGap, kUnseen };

inline constexpr std::array kCauseNames{"definition", "statement", "unreadable_row", "cascade",
                                        "xa",         "log_gap",   "unseen"};

inline const char* name_of(Cause cause) { return kCauseNames.at(static_cast<std::size_t>(cause)); }

inline constexpr Clock::time_point kNever;

// How the reading of the log goes. Any thread may read or write it.
struct Status {
  std::atomic<bool> connected = false;
  std::atomic<Clock::time_point> read_as_of = Clock::now();
  std::atomic<Clock::time_point> settled_as_of = kNever;
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> illegal_keys = 0;
  std::atomic<std::uint64_t> cascades = 0;
  std::atomic<std::uint64_t> save_failures = 0;
  std::array<std::atomic<std::uint64_t>, kCauseNames.size()> keyless_changes{};

  void count(Cause cause) { ++keyless_changes.at(static_cast<std::size_t>(cause)); }
};

// How the deliveries to one cache server go.
struct ServerStatus {
  std::string address;
  std::string error;     // Why the last delivery failed; empty if it did not.
  bool refuses = false;  // That error is of the server's settings, and will not pass by itself.
  std::size_t backlog = 0;
  Clock::duration backlog_age{};
  std::uint64_t deletes = 0;
  std::uint64_t delete_hits = 0;
  std::uint64_t prefix_deletes = 0;
  std::uint64_t flushes = 0;
};

// Why committed changes may be leaving stale values: one line for each of `refusals`, and for all
// that is down or behind. Empty when all is well.
std::string render_health(const Status& status, const std::vector<ServerStatus>& servers,
                          const std::vector<std::string>& refusals);

// The page for Prometheus.
std::string render_metrics(const Status& status, const std::vector<ServerStatus>& servers,
                           bool healthy);

}  // namespace memlease::invalidator
