#pragma once

#include <optional>

#include "engine/executor.hpp"

namespace memlease {

// The cache's background work, in steps of under a millisecond: sweeping and resizing the store,
// closing leases whose time is up, and purging what prefix deletes cover. One thread runs it.
class Maintenance {
 public:
  explicit Maintenance(Executor& executor) : executor_(executor), cache_(executor.cache()) {}

  // Returns how long to rest before the next.
  Duration step();
  // Does all that is due, without resting.
  void catch_up();

 private:
  // Each returns whether its pass over the shards goes on.
  bool settle_leases();
  bool purge();

  Executor& executor_;
  Cache& cache_;
  std::size_t next_to_settle_ = 0;
  Time settle_at_{};
  std::optional<std::size_t> next_to_purge_;
  Time purge_at_{};
};

}  // namespace memlease
