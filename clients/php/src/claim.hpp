#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cache.hpp"
#include "held_keys.hpp"
#include "memlease/lease.hpp"

namespace memlease::php {

// The right to fill one key once, unless it is written first. It starts empty, and filling an empty
// one stores nothing.
class Claim {
 public:
  // Returns the cached value. On a miss it returns undefined, and this is the key's lease.
  Zval read(const Cache& cache, std::string_view key);
  // Makes this the right to replace the key's value, or its lease if it has none.
  void refresh(const Cache& cache, std::string_view key);

  bool needs_primary() const;
  bool fill(const zval* value, Expiry expiry);
  void release();

 private:
  struct Replacement {
    std::string key;
    std::uint64_t cas;
  };

  void hold(const Cache& cache, Lease lease);

  std::optional<Cache> cache_;
  std::optional<Lease> lease_;
  std::optional<HeldKeys> held_;
  std::optional<Replacement> replacement_;
};

}  // namespace memlease::php
