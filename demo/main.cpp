#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <exception>
#include <string_view>

#include "demo/scenarios.hpp"

namespace memlease::demo {
namespace {

struct Scenario {
  std::string_view name;
  std::string_view remedy;
  Outcome (*run)(Databases&, Remedy);
};

constexpr std::array<Scenario, 5> kScenarios{{
    {"A herd on a hot key", "leases", herd_on_a_hot_key},
    {"A killed server", "a gutter", killed_server},
    {"A cold cluster", "warm-up", cold_cluster},
    {"A write made in plain SQL", "the invalidator", write_in_plain_sql},
    {"A write from the replica's region", "markers and the invalidator", write_from_replica_region},
}};

template <typename... Cells>
void print_row(const Cells&... cells) {
  fmt::print("{:<38}{:>7}{:>16}{:>13}{:>19}\n", cells...);
  std::fflush(stdout);
}

// Returns whether every remedy left the caches free of stale values.
bool run_all() {
  fmt::print(stderr, "Starting a MariaDB primary and a delayed replica...\n\n");
  Databases databases;
  bool clean = true;
  print_row("", "reads", "database reads", "stale reads", "stale values left");
  for (const Scenario& scenario : kScenarios) {
    fmt::print("{}\n", scenario.name);
    for (const Remedy remedy : {Remedy::kWithout, Remedy::kWith}) {
      const bool with = remedy == Remedy::kWith;
      const Outcome outcome = scenario.run(databases, remedy);
      print_row(fmt::format("  {} {}", with ? "with" : "without", scenario.remedy), outcome.reads,
                outcome.database_reads, outcome.stale_reads, outcome.stale_values_left);
      if (with && outcome.stale_values_left > 0) clean = false;
    }
  }
  return clean;
}

}  // namespace
}  // namespace memlease::demo

int main() {
  try {
    return memlease::demo::run_all() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "demo: %s\n", error.what());
    return 1;
  }
}
