#include "daemon/memory_fit.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <system_error>

#include "base/log.hpp"
#include "daemon/container.hpp"
#include "daemon/flags.hpp"

namespace memlease::memory_fit {
namespace {

constexpr std::size_t kSmallStack = 256 * kKiB;

// These are the bounds of docs/limits.md. Resident memory stays within -m, a share of it and a
// fixed amount, plus what each connection holds.
constexpr std::size_t kExtraShare = 20;
constexpr std::size_t kExtraFixed = 16 * kMiB;
constexpr std::size_t kPerConnection = 16 * kKiB;
constexpr std::size_t kPerTlsConnection = 96 * kKiB;
// Leases and hold-offs count against -m, but lie outside the cache's mapping.
constexpr std::size_t kLeaseShare = 12;

bool address_space_is_limited() {
  return soft_limit(RLIMIT_AS).has_value() || soft_limit(RLIMIT_DATA).has_value();
}

}  // namespace

void keep_heap_small() {
  mallopt(M_MMAP_THRESHOLD, 1536 * kKiB);  // Above the usual limit on an item.
  mallopt(M_TRIM_THRESHOLD, 512 * kKiB);
}

void spare_address_space() {
  if (!address_space_is_limited()) return;
  mallopt(M_ARENA_MAX, 1);  // Each further arena reserves 64 MB.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSmallStack);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

void require_headroom(const Options& options) {
  if (!address_space_is_limited()) return;
  const std::size_t memory = options.cache.memory_limit;
  const std::size_t headroom =
      memory / kExtraShare + memory / kLeaseShare + kExtraFixed +
      options.cache.threads * kSmallStack +
      options.server.max_connections * (options.tls_enabled ? kPerTlsConnection : kPerConnection);
  try {
    const Mapping trial(headroom, headroom);
  } catch (const std::system_error&) {
    throw std::runtime_error(
        fmt::format("ulimit -v or -d is too low: beside the program and -m {}, it must leave {} MB "
                    "for threads, connections and leases. Raise it, or lower -m or -c",
                    memory / kMiB, headroom / kMiB + 1));
  }
}

void check_container(const Options& options) {
  const std::size_t memory = options.cache.memory_limit;
  const std::size_t when_full = memory + memory / kExtraShare + kExtraFixed;
  if (const auto limit = ContainerLimits::read().memory; limit && when_full > *limit) {
    log::warning(
        "-m {} needs up to {} MB, and the container's memory limit is {} MB: the kernel may kill "
        "the process once the cache is full",
        memory / kMiB, when_full / kMiB, *limit / kMiB);
  }
}

void lock(Store& store) {
  // A limit counts addresses that are merely reserved, and makes allocations past it fail. So
  // under one, only the cache itself is locked.
  if (!soft_limit(RLIMIT_MEMLOCK)) mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
  if (!store.lock_memory()) {
    log::warning("-k: cannot lock memory: {}; ulimit -l must cover -m",
                 std::generic_category().message(errno));
  }
}

}  // namespace memlease::memory_fit
