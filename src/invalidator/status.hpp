#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "invalidator/pause.hpp"

namespace memlease::invalidator {

// Why a change could not be turned into keys.
enum class Cause { kDefinition, kStatement, kUnreadableRow, kXa, kLogGap };

inline constexpr std::array kCauseNames{"definition", "statement", "unreadable_row", "xa",
                                        "log_gap"};

// How the reading of the log goes. Any thread may read or write it.
struct Status {
  std::atomic<bool> connected = false;
  std::atomic<Clock::time_point> caught_up_at = Clock::now();
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> illegal_keys = 0;
  std::atomic<std::uint64_t> cascades = 0;
  std::atomic<std::uint64_t> save_failures = 0;
  std::array<std::atomic<std::uint64_t>, kCauseNames.size()> keyless_changes{};
};

// How the deliveries to one cache server go.
struct ServerStatus {
  std::string address;
  bool up = true;
  std::size_t backlog = 0;
  Clock::duration backlog_age{};
  std::uint64_t deletes = 0;
  std::uint64_t prefix_deletes = 0;
  std::uint64_t flushes = 0;
};

// The page for Prometheus.
std::string render_metrics(const Status& status, const std::vector<ServerStatus>& servers);

}  // namespace memlease::invalidator
