// get, set and keys.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <iostream>
#include <sstream>

#include "commands.hpp"
#include "json.hpp"

namespace memlease::cli {
namespace {

void print_value(const std::string& value) {
  if (isatty(STDOUT_FILENO) == 0) return print(value);
  print(for_terminal(value));
  if (!value.ends_with('\n')) print("\n");
}

std::string read_standard_input() {
  std::ostringstream bytes;
  bytes << std::cin.rdbuf();
  return std::move(bytes).str();
}

void print_key(const KeyInfo& info, const std::string& server, bool details, Format format) {
  if (format == Format::kJson) {
    print_json({{"key", info.key},
                {"bytes", json_integer(info.bytes)},
                {"expires_at", info.expires_at},
                {"server", server}});
  } else if (details) {
    const std::string ttl =
        info.expires_at ? fmt::format("{}s", std::max<int64_t>(*info.expires_at - time(nullptr), 0))
                        : "never";
    print(fmt::format("{} {:>8} {:>8} {}\n", printable(server), info.bytes, ttl,
                      printable(info.key)));
  } else {
    print(printable(info.key) + '\n');
  }
}

// The key's own servers, then the others on which some client may have put it.
std::vector<std::size_t> places_to_look(const Target& target, const std::string& key) {
  const std::span own = target.placement().copies(key, target.config().own_cluster());
  std::vector<std::size_t> servers(own.begin(), own.end());
  for (const std::size_t server : target.placement().holders(key)) {
    if (std::ranges::count(own, server) == 0 && std::ranges::count(target.watched(), server) > 0) {
      servers.push_back(server);
    }
  }
  return servers;
}

void print_item(const std::string& key, const std::optional<Item>& item, const Address& server,
                Format format) {
  if (format == Format::kJson) {
    JsonObject object{{"key", key}, {"found", item.has_value()}, {"server", server.to_string()}};
    if (item) {
      object.push_back({"flags", json_integer(item->flags)});
      object.push_back({"value", item->value});
    }
    print_json(object);
  } else if (item) {
    print_value(item->value);
  } else {
    print_error("not found: " + printable(key));
  }
}

}  // namespace

ExitCode get(Target& target, const std::string& key, Format format) {
  check_key(key);
  const std::vector<std::size_t> servers = places_to_look(target, key);
  bool all_answered = true;
  for (const std::size_t server : servers) {
    Connection& connection = target.connection(server);
    std::optional<Item> item;
    if (!for_each_server({server}, [&](std::size_t /*server*/) { item = connection.get(key); })) {
      all_answered = false;
    }
    if (!item) continue;
    print_item(key, item, connection.address(), format);
    return kSuccess;
  }
  if (!all_answered) return kFailure;
  print_item(key, std::nullopt, target.connection(servers.front()).address(), format);
  return kNotFound;
}

ExitCode set(Target& target, const std::string& key, const SetOptions& options, Format format) {
  check_key(key);
  const Item item{.value = options.value ? *options.value : read_standard_input(),
                  .flags = options.flags};
  const Placement& placement = target.placement();
  std::vector<Placement::Place> places;
  placement.add_places(key, places);
  const bool stored = for_each_server(placement.holders(key), [&](std::size_t server) {
    const auto place = std::ranges::find(places, server, &Placement::Place::server);
    if (place != places.end() && place->is_copy) {
      target.connection(server).set(key, item, std::chrono::seconds(options.ttl_seconds));
    } else {
      target.connection(server).remove({&key, 1});
    }
  });
  if (format == Format::kJson) print_json({{"key", key}, {"complete", stored}});
  return stored ? kSuccess : kFailure;
}

ExitCode list_keys(Target& target, const std::string& prefix, bool details, Format format) {
  const bool show_progress = isatty(STDOUT_FILENO) == 0;  // Else the keys themselves show it.
  bool found = false;
  const bool complete = for_each_server(target.watched(), [&](std::size_t server) {
    Connection& connection = target.connection(server);
    const std::string address = connection.address().to_string();
    scan_keys(connection, prefix, show_progress, [&](const KeyInfo& info) {
      found = true;
      print_key(info, address, details, format);
    });
  });
  if (!complete) return kFailure;
  return found || prefix.empty() ? kSuccess : kNotFound;
}

}  // namespace memlease::cli
