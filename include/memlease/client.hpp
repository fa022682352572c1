// The look-aside client. Read with get_or_fill(); after a write commits, call invalidate().
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "memlease/config.hpp"
#include "memlease/key.hpp"

namespace memlease {

// A row's bytes, or none: there is no such row (from a loader) or no such item (from get).
using Value = std::optional<std::string>;

// Which database a loader must read.
enum class Source {
  kLocal,    // The one that this region usually reads.
  kPrimary,  // The primary: the key was written lately, and the replica may not have it yet.
};

// A loader must read the database afresh, not from a snapshot taken before it was called.
using Loader = std::function<Value(Source)>;

// Returns one value for each key, in the same order.
using BatchLoader = std::function<std::vector<Value>(const std::vector<std::string>& keys, Source)>;

// Told when a server fails and when it is back. Called from any thread; must not throw.
using Logger = std::function<void(std::string_view message)>;

// Whether a write reached every server that it had to.
struct [[nodiscard]] Status {
  std::string error;  // Names a server that it did not reach, and why. Empty on success.

  bool ok() const { return error.empty(); }
};

// Thread-safe: make one for the process, after any fork().
//
// A failed server never makes a call throw. Its keys go to the gutter, or else miss, and a
// background thread retries it. Calls throw std::invalid_argument for a bad key or a negative ttl.
// A ttl of zero never expires, and one above 30 days is cut to 30 days.
class Client {
 public:
  // Connects to nothing yet. With no `logger`, messages go to standard error. Throws ConfigError.
  explicit Client(const Config& config, Logger logger = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();  // Makes a last try at undelivered invalidations.

  // Returns the cached value. On a miss, either takes the key's lease, runs `loader` and fills the
  // cache, or waits for the client that holds the lease. An exception from `loader` gives the lease
  // back and passes through.
  Value get_or_fill(std::string_view key, std::chrono::seconds ttl, const Loader& loader);
  Value get_or_fill(std::string_view key, std::chrono::seconds ttl,
                    const std::function<Value()>& loader);

  // The same for many keys, asking their servers in parallel. `loader` gets the granted keys
  // together; it runs again only for another Source, or for keys granted after a wait.
  std::vector<Value> get_or_fill(std::span<const std::string> keys, std::chrono::seconds ttl,
                                 const BatchLoader& loader);

  // Says that the key's row has changed: sets its remote marker, if the config has markers, then
  // does remove().
  Status invalidate(std::string_view key);
  Status invalidate(std::span<const std::string> keys);

  // Deletes the key, and voids its lease, in every cluster, replica and gutter. A delete that
  // cannot be delivered is reported, kept, and delivered before this client reads from that server.
  Status remove(std::string_view key);

  // Plain reads, with no lease.
  Value get(std::string_view key);
  std::vector<Value> get(std::span<const std::string> keys);

  // Stores the value in every cluster and replica, or in the gutter while its server is down.
  // No lease guards it: of two racing writers, the older value may win.
  Status set(std::string_view key, std::string_view value, std::chrono::seconds ttl);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease
