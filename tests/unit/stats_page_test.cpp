#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>
#include <string>

#include "engine/stat_table.hpp"

namespace memlease {
namespace {

std::string row_for(const StatInfo& info) {
  const bool is_command = info.metric.find(' ') != std::string_view::npos;
  const std::string metric = is_command
                                 ? fmt::format("`memcached_commands_total` for {}", info.metric)
                             : info.metric.empty() ? ""
                                                   : fmt::format("`{}`", info.metric);
  return fmt::format("| `{}` | {} | {} |", info.name, metric, info.help);
}

TEST(StatsPage, HasTheRowsOfTheTableAndNoOthers) {
  std::ifstream page(MEMLEASE_SOURCE_DIR "/docs/stats.md");
  std::string line;
  while (std::getline(page, line) && line != "|---|---|---|") {
  }
  for (const StatInfo& info : kStats) {
    std::getline(page, line);
    ASSERT_EQ(line, row_for(info));
  }
  std::getline(page, line);
  EXPECT_EQ(line, "");
}

}  // namespace
}  // namespace memlease
