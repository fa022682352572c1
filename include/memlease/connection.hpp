#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "memlease/config.hpp"
#include "memlease/key.hpp"

namespace memlease {

struct Item {
  std::string value;
  std::uint32_t flags = 0;
};

struct KeyInfo {
  std::string key;
  std::optional<std::int64_t> expires_at;  // Unix time, or none for an item that never expires.
  std::uint64_t bytes = 0;                 // What the item takes in the server's memory.
};

using Stats = std::vector<std::pair<std::string, std::string>>;

// One connection to one server (memleased or memcached), for tools. Applications want Client.
//
// It connects on first use. A call that fails throws ServerError and drops the connection, and the
// next call connects anew. Not thread-safe.
class Connection {
 public:
  // Throws ConfigError if the TLS files cannot be used.
  explicit Connection(Address address, const ConnectionOptions& options = {});
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  const Address& address() const;

  std::optional<Item> get(std::string_view key);

  // A `ttl` of zero never expires. One above 30 days is cut to 30 days.
  void set(std::string_view key, const Item& item, std::chrono::seconds ttl);

  // Pipelines the deletes, and returns how many of the keys were there once all are acknowledged.
  // For `hold_off` afterwards, memleased stores no fill of those keys.
  std::size_t remove(std::span<const std::string> keys, std::chrono::seconds hold_off = {});

  // The same for keys of any 1 to 250 bytes, as binary clients store. One that is not a valid key
  // gets no hold-off, and memcached takes it only up to 186 bytes.
  std::size_t remove_raw(std::span<const std::string> keys, std::chrono::seconds hold_off = {});

  // How many deletes so far were made without their hold-off, as when a server has too many. The
  // server does not say whether those keys were there.
  std::uint64_t hold_offs_not_kept() const;

  // Deletes every key that starts with `prefix`, which must be valid as a key. memleased only.
  void remove_prefix(std::string_view prefix);
  void remove_prefixes(std::span<const std::string> prefixes);  // Pipelined.

  void flush_all();

  std::string version();

  // `stats`, or `stats <group>`, in the server's order.
  Stats stats(std::string_view group = {});

  // Calls `visit` for each key that the server holds. `visit` must not use this connection.
  void list_keys(const std::function<void(const KeyInfo&)>& visit);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease
