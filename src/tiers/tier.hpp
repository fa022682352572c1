#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/clock.hpp"
#include "tiers/countdown.hpp"

namespace memlease {

// A value from a lower tier.
struct Fetched {
  std::string_view value;
  std::uint32_t flags = 0;
  Time expires = kNever;
};

// Where a tier ends its fetches.
class Arrivals {
 public:
  // Call it exactly once for each fetch, holding no lock. Returns whether the value was kept.
  virtual bool arrive(std::string_view key, const std::optional<Fetched>& fetched) = 0;

 protected:
  ~Arrivals() = default;
};

// A place where a key may be when it is not in memory. It applies no cache rule: it only hands
// values over, and forgets them. Thread-safe, and no call blocks.
class Tier {
 public:
  virtual bool active() const = 0;
  // How long a command waits for a fetch. A value that comes later is still kept.
  virtual Duration patience() const = 0;

  // These two are called under the key's lock, and must take effect in that order.
  // Fails if the tier has nothing to offer.
  virtual bool start_fetch(std::string_view key, std::uint64_t hash) = 0;
  // No later fetch may find the key's copy. If others can still see it for a while, the tier counts
  // itself into `confirmation` for that long.
  virtual void forget(std::string_view key, std::uint64_t hash,
                      const std::shared_ptr<Countdown>& confirmation) = 0;

  // No later fetch may find a copy of a key with this prefix, which may be empty.
  virtual void forget_prefix(std::string_view prefix) = 0;

 protected:
  ~Tier() = default;
};

}  // namespace memlease
