// delete, delete --prefix and sweep.

#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"
#include "json.hpp"
#include "memlease/sweep.hpp"

namespace memlease::cli {
namespace {

// memcached has no command for this, so its keys are listed and deleted one by one.
void delete_prefix_by_listing(Connection& connection, const std::string& prefix) {
  std::vector<std::string> keys;
  scan_keys(connection, prefix, true, [&keys](const KeyInfo& info) { keys.push_back(info.key); });
  const std::size_t unspellable = std::erase_if(keys, std::not_fn(is_valid_key));

  constexpr std::size_t kStep = 1000;
  const std::string address = printable(connection.address().to_string());
  Progress progress;
  for (std::size_t done = 0; done < keys.size(); done += kStep) {
    progress.update("deleting on " + address, done, keys.size());
    connection.remove(std::span(keys).subspan(done, std::min(kStep, keys.size() - done)));
  }
  if (unspellable == 0) return;
  throw ServerError(fmt::format("{}: {} keys remain, which the text protocol cannot spell", address,
                                unspellable));
}

}  // namespace

ExitCode delete_key(Target& target, const std::string& key, std::uint32_t hold_off_seconds,
                    Format format) {
  check_key(key);
  std::size_t copies = 0;
  const bool complete = for_each_server(target.placement().holders(key), [&](std::size_t server) {
    copies += target.connection(server).remove({&key, 1}, std::chrono::seconds(hold_off_seconds));
  });

  if (format == Format::kJson) {
    print_json({{"key", key}, {"deleted", json_integer(copies)}, {"complete", complete}});
  } else if (complete && copies == 0) {
    print_error("not found: " + printable(key));
  }
  if (!complete) return kFailure;
  return copies > 0 ? kSuccess : kNotFound;
}

ExitCode delete_prefix(Target& target, const std::string& prefix, Format format) {
  check_key(prefix);
  const std::vector<std::size_t> servers = target.caches();
  const bool complete = for_each_server(servers, [&](std::size_t server) {
    Connection& connection = target.connection(server);
    if (!is_memleased(connection.stats())) return delete_prefix_by_listing(connection, prefix);
    Progress progress;
    progress.update("deleting on server", server + 1, servers.size());
    connection.remove_prefix(prefix);
  });
  if (format == Format::kJson) print_json({{"prefix", prefix}, {"complete", complete}});
  return complete ? kSuccess : kFailure;
}

ExitCode sweep_servers(Target& target, Format format) {
  std::size_t deleted = 0;
  const bool complete = for_each_server(target.caches(), [&](std::size_t server) {
    deleted += sweep(target.config(), target.connection(server));
  });
  if (format == Format::kJson) {
    print_json({{"deleted", json_integer(deleted)}, {"complete", complete}});
  } else {
    print(fmt::format("deleted {} stray keys\n", deleted));
  }
  return complete ? kSuccess : kFailure;
}

}  // namespace memlease::cli
