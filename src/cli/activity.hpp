// What servers are doing, worked out from successive readings of their stats.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "target.hpp"

namespace memlease::cli {

// Figures of one server, or the sums over several.
struct Figures {
  // Each second.
  double requests = 0;
  double hits = 0;
  double misses = 0;
  double evictions = 0;
  double lease_grants = 0;
  double lease_waits = 0;
  double lease_fills_refused = 0;
  double packing_seconds = 0;

  // Now.
  double bytes = 0;
  double limit_bytes = 0;
  double items = 0;
  double packed_items = 0;
  double packed_bytes_saved = 0;
  double connections = 0;
  double leases = 0;
  double lease_waiters = 0;

  std::optional<double> hit_rate() const {
    return hits + misses > 0 ? std::optional(hits / (hits + misses)) : std::nullopt;
  }
};

// Where a member of Figures comes from, and its name in JSON.
struct FigureSource {
  std::string_view name;
  double Figures::* member;
  std::vector<std::string_view> stats;  // Added together.

  bool is_rate() const { return name.ends_with("_per_second"); }
};

const std::vector<FigureSource>& figure_sources();

inline constexpr std::array<std::string_view, 3> kHotKeyLists = {"reads", "bytes", "contention"};

struct HotKey {
  std::string key;
  std::array<std::optional<double>, kHotKeyLists.size()> per_second;  // None: not in that list.
};

struct ServerActivity {
  std::string address;
  std::string kind;   // "memleased", "gutter" or "memcached". Empty if it did not answer.
  std::string error;  // Why it did not.
  Figures figures;

  bool answered() const { return error.empty(); }
};

struct Activity {
  Figures total;
  std::vector<ServerActivity> servers;
  std::vector<HotKey> hot_keys;
  bool has_leases = false;  // Whether any server is a memleased.
};

class ActivityMeter {
 public:
  explicit ActivityMeter(Target& target);

  // Reads all servers in parallel. Rates are since the last call, and zero on the first.
  Activity measure();

 private:
  struct Reading {
    Stats stats;
    Stats hot_keys;
    std::string error;
    std::chrono::steady_clock::time_point time;
  };

  static Reading read(Connection& connection);
  static Figures figures_between(const Reading& before, const Reading& now);

  Target& target_;
  std::vector<Reading> previous_;
};

}  // namespace memlease::cli
