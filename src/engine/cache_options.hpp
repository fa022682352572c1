#pragma once

#include <optional>
#include <string>
#include <vector>

#include "leases/lease_rules.hpp"

namespace memlease {

struct CacheOptions {
  // By memcached's count, which includes its own header.
  bool too_large(std::size_t key_size, std::size_t value_size, std::uint32_t flags) const {
    constexpr std::size_t kMemcachedOverhead = 59;
    return key_size + value_size + kMemcachedOverhead + (flags != 0 ? 4 : 0) > max_item_size;
  }

  std::size_t memory_limit = std::size_t{64} << 20;
  std::size_t max_item_size = std::size_t{1} << 20;
  std::size_t threads = 1;
  bool may_evict = true;
  bool compress = true;
  bool use_cas = true;
  std::uint64_t seed = 0;  // For hashes and lease tokens. It should be random.

  LeaseRules leases;
  Duration stale_for{};
  std::optional<Duration> gutter_ttl;
  std::vector<std::string> auto_lease_patterns;  // An empty one is every key.
  std::vector<std::string> auto_lease_exceptions;
  Duration auto_lease_wait = std::chrono::milliseconds(200);

  bool flush_enabled = true;
  bool dump_enabled = true;
  bool watch_enabled = true;
  bool shutdown_enabled = false;
  bool debug_clock = false;
  bool track_sizes = false;
  char prefix_delimiter = ':';
};

}  // namespace memlease
