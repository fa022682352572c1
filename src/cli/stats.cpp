#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"
#include "json.hpp"

namespace memlease::cli {

ExitCode show_stats(Target& target, const std::string& group, Format format) {
  const bool complete = for_each_server(target.watched(), [&](std::size_t server) {
    Connection& connection = target.connection(server);
    const std::string address = connection.address().to_string();
    const Stats stats = connection.stats(group);
    if (format == Format::kJson) return print_json({{"server", address}, {"stats", stats}});

    const std::string lead = target.watched().size() > 1 ? printable(address) + ' ' : "";
    std::size_t width = 0;
    for (const auto& [name, value] : stats) width = std::max(width, name.size());
    for (const auto& [name, value] : stats) {
      print(fmt::format("{}{:<{}} {}\n", lead, printable(name), width, printable(value)));
    }
  });
  return complete ? kSuccess : kFailure;
}

}  // namespace memlease::cli
