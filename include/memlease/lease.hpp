// Leases in two steps, for frameworks that call get, and later set.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "memlease/fetch.hpp"

namespace memlease {

// One key's cached value or, on a miss, the right to fill it. Destroying it gives an unfilled lease
// back. It may outlive its client. Not thread-safe.
//
// Treat every miss alike: load, and call fill(). If no server granted a lease, that stores nothing.
class Lease {
 public:
  // Reads the key. If another client is filling it, waits for that, or else is left pending().
  Lease(Client& client, std::string_view key, Wait wait = Wait::kYes,
        Filling filling = Filling::kSure);

  std::string_view key() const { return fetch_.key(0); }

  // Whether the cache had an answer. item() is then that, or none for "no such row".
  bool is_hit() const { return fetch_.is_hit(0); }
  std::optional<ItemView> item() const { return fetch_[0]; }

  // Whether another client is filling the key. resume() then asks again.
  bool pending() const { return fetch_.pending(); }
  void resume(Wait wait);

  // Says that the hit is of no use, and reads again, as Fetch::reject() describes. A loop of
  // `while (lease.is_hit() && !usable(lease)) lease.reject();` always ends.
  void reject(Wait wait = Wait::kYes);

  Source source() const { return fetch_.source(); }

  // False for a miss with no lease, as when every server is down or the wait ran out.
  bool may_fill() const { return fetch_.may_fill(0); }

  // Returns whether the cache kept the value, which must have been read after this lease was made.
  bool fill(const Loaded& loaded);

  void give_back();

 private:
  Fetch fetch_;
  bool must_load_ = false;
};

// The leases that one request holds on one client's keys, between each get and its set.
// Thread-safe.
class LeaseScope {
 public:
  // A request must read a key that it holds with Wait::kNo, or it would wait for itself.
  Wait wait_for(std::string_view key) const;

  // Keeps a miss. If it has one for that key already, this one is given back: the value may have
  // been read before it was granted.
  void keep(Lease lease);

  // The miss that a set of this key must fill. With none, the set is a plain write.
  std::optional<Lease> take(std::string_view key);

  bool empty() const;

  // Drops every lease, as the destructor does. Call it when the request ends.
  void end();

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Lease, std::less<>> leases_;
};

}  // namespace memlease
