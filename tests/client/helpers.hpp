#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <string>
#include <vector>

#include "memlease/client.hpp"
#include "memlease/connection.hpp"
#include "memlease/placement.hpp"
#include "support/daemon.hpp"

namespace memlease::testing {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// No healthy server is this slow, even on a loaded machine.
inline constexpr std::chrono::seconds kPatience{20};

// For a Daemon or a ScriptedServer.
template <typename Listener>
Server server_of(const Listener& listener) {
  return {.address = Address::parse(listener.address())};
}

template <typename... Listeners>
Config config_for(const Listeners&... listeners) {
  Config config = Config::for_servers({server_of(listeners).address...});
  config.connection.timeout = kPatience;
  config.client.retry_interval = 10ms;
  return config;
}

template <typename Listener>
Connection connect_to(const Listener& listener) {
  return Connection(server_of(listener).address, {.timeout = kPatience});
}

// What the server itself holds, whatever a client would make of it.
inline Value held_by(const Daemon& daemon, std::string_view key) {
  const std::optional<Item> item = connect_to(daemon).get(key);
  return item ? Value(item->value) : std::nullopt;
}

inline long stat_of(const Daemon& daemon, std::string_view name) {
  for (const auto& [each, value] : connect_to(daemon).stats()) {
    if (each == name) return std::stol(value);
  }
  throw std::out_of_range("no such stat");
}

inline std::vector<std::string> numbered_keys(int count, const std::string& prefix = "key:") {
  std::vector<std::string> keys(count);
  for (int i = 0; i < count; ++i) keys[i] = prefix + std::to_string(i);
  return keys;
}

// A key that the first cluster places on that server.
inline std::string key_on(const Config& config, const Daemon& daemon) {
  const Placement placement(config);
  for (const std::string& key : numbered_keys(1000)) {
    if (placement.servers()[placement.copies(key, 0)[0]].port == daemon.port()) return key;
  }
  throw std::out_of_range("the server has no keys");
}

inline std::function<Value()> returning(const Value& value) {
  return [value] { return value; };
}

// A batch loader for which each key's value is the key itself.
inline std::vector<Value> echo_keys(const std::vector<std::string>& keys, Source /*source*/ = {}) {
  return {keys.begin(), keys.end()};
}

// The message of the exception that `action` throws; empty if it throws none.
template <typename Error, typename Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace memlease::testing
