// The tool's commands. A server that fails is reported, and the others are still served.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "output.hpp"
#include "target.hpp"

namespace memlease::cli {

struct SetOptions {
  std::optional<std::string> value;  // None: standard input.
  std::uint32_t ttl_seconds = 0;
  std::uint32_t flags = 0;
};

struct TopOptions {
  double interval_seconds = 1;
  std::uint32_t count = 0;  // Zero: until stopped.
};

ExitCode get(Target& target, const std::string& key, Format format);
ExitCode set(Target& target, const std::string& key, const SetOptions& options, Format format);
ExitCode list_keys(Target& target, const std::string& prefix, bool details, Format format);
ExitCode delete_key(Target& target, const std::string& key, std::uint32_t hold_off_seconds,
                    Format format);
ExitCode delete_prefix(Target& target, const std::string& prefix, Format format);
ExitCode sweep_servers(Target& target, Format format);
ExitCode show_stats(Target& target, const std::string& group, Format format);
ExitCode top(Target& target, const TopOptions& options, Format format);

}  // namespace memlease::cli
