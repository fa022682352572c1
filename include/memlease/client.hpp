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
#include "memlease/item.hpp"
#include "memlease/key.hpp"
#include "memlease/lease.hpp"

namespace memlease {

namespace client {
class Fleet;
}

// A row's bytes, or none: there is no such row (from a loader) or no such item (from get).
using Value = std::optional<std::string>;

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

// The result of a write or a delete of one or more keys.
struct [[nodiscard]] Report : Status {
  // For each key: whether some server stored it, or whether the delete found it on any. That can
  // hold in spite of an error, as when the gutter stands in.
  std::vector<bool> applied;
};

enum class Verdict {
  kDone,
  kMissing,      // There is no such item.
  kExists,       // add(): there is an item already. cas(): it has changed.
  kRefused,      // The value is too large, or is not a counter. `error` says which.
  kUnreachable,  // The key's server is down, or did not answer: the change may have been made.
};

// The result of a change that depends on the old value. With kDone, an `error` names another server
// that may hold the key, and is owed a delete.
struct [[nodiscard]] Outcome : Status {
  Verdict verdict = Verdict::kUnreachable;
  std::uint64_t number = 0;  // The new value, after incr() or decr().

  bool done() const { return verdict == Verdict::kDone; }
};

// Thread-safe: make one for the process. It stays usable on both sides of a fork().
//
// A failed server never makes a call throw. Its keys go to the gutter, or else miss, and a
// background thread retries it. Calls throw std::invalid_argument for a bad key or a negative ttl.
// A ttl of zero never expires, and one above 30 days is cut to 30 days.
class Client {
 public:
  // Connects to nothing yet. With no `logger`, messages go to standard error. Throws ConfigError.
  explicit Client(const Config& config, Logger logger = {}, InterruptCheck check = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();  // Does close(), once no Fetch or Lease of this client is left.

  // Makes a last try at undelivered invalidations, and ends the background thread and the idle
  // connections. A later call starts them again.
  void close();

  // Returns the cached value. On a miss, either takes the key's lease, runs `loader` and fills the
  // cache, or waits for the client that holds the lease. An exception from `loader` gives the lease
  // back and passes through. On memcached, which has no leases, every miss loads, and fills by
  // `add`. Fetch and Lease do the same in steps.
  Value get_or_fill(std::string_view key, std::chrono::seconds ttl, const Loader& loader);
  Value get_or_fill(std::string_view key, std::chrono::seconds ttl,
                    const std::function<Value()>& loader);

  // The same for many keys, asking their servers in parallel. `loader` gets the granted keys
  // together; it runs again only for another Source, or for keys granted after a wait.
  std::vector<Value> get_or_fill(std::span<const std::string> keys, std::chrono::seconds ttl,
                                 const BatchLoader& loader);

  // Says that the key's row has changed: sets its remote marker, if the config has markers, then
  // does remove().
  Report invalidate(std::string_view key);
  Report invalidate(std::span<const std::string> keys);
  Report invalidate(std::span<const std::string_view> keys);

  // Deletes the key, and voids its lease, in every cluster, replica and gutter. A delete that
  // cannot be delivered is reported, kept, and delivered before this client reads from that server.
  Report remove(std::string_view key);
  Report remove(std::span<const std::string_view> keys);

  // The same for every key that starts with `prefix`, which must be valid as a key, and for every
  // key. Both go to all servers but those that keep only markers.
  Status remove_prefix(std::string_view prefix);
  Status flush();

  // Plain reads, with no lease.
  Value get(std::string_view key);
  std::vector<Value> get(std::span<const std::string> keys);

  // The same, with the items' flags, and with no copy of their values.
  Items read(std::string_view key);
  Items read(std::span<const std::string_view> keys);

  // Reads one or more of the first keys: all, unless values have lately been large. A caller that
  // copies each part before it asks for the rest keeps its work in the processor's cache. Only the
  // keys that are read are checked.
  Items read_part(std::span<const std::string_view> keys);

  // Stores the value in every cluster and replica, or in the gutter while its server is down.
  // No lease guards it: of two racing writers, the older value may win.
  Report set(std::string_view key, std::string_view value, std::chrono::seconds ttl);
  Report set(const Write& write);
  Report set(std::span<const Write> writes);

  // These depend on the old value, so each goes to one copy: the key's server in this client's
  // cluster, or the first of a replicated pool. They never use the gutter, and they fail while that
  // server is down. After a change, the key's other copies are deleted, or by touch() touched.
  Outcome add(const Write& write);
  Outcome replace(const Write& write);
  Outcome incr(std::string_view key, std::uint64_t delta = 1);  // Wraps at 2^64.
  Outcome decr(std::string_view key, std::uint64_t delta = 1);  // Stops at 0.
  Outcome touch(std::string_view key, Expiry expiry);
  Items gets(std::string_view key);  // One item, with its CAS, or else Items::error().
  Outcome cas(const Write& write, std::uint64_t cas);

 private:
  friend class Fetch;
  std::shared_ptr<client::Fleet> fleet_;
};

}  // namespace memlease
