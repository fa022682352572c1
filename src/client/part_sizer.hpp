#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace memlease::client {

// Guesses, from the last part of a batch that was read, how many keys the next may have.
// Thread-safe.
class PartSizer {
 public:
  std::size_t keys() const { return keys_.load(std::memory_order_relaxed); }

  void learn(std::size_t keys, std::size_t bytes) {
    keys_.store(std::max(kLeastKeys, kPartBytes * keys / std::max<std::size_t>(bytes, 1)),
                std::memory_order_relaxed);
  }

 private:
  // Each part costs a round trip. This much takes longer than that to arrive, and fits in L2.
  static constexpr std::size_t kPartBytes = 512 << 10;
  static constexpr std::size_t kLeastKeys = 4;

  std::atomic<std::size_t> keys_ = kPartBytes;
};

}  // namespace memlease::client
