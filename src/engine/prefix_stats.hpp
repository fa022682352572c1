#pragma once

#include <atomic>
#include <map>
#include <string>

#include "base/lock.hpp"
#include "command/command.hpp"

namespace memlease {

// The counts of `stats detail`, by the part of a key before the delimiter. Thread-safe.
class PrefixStats {
 public:
  // Further prefixes are not counted.
  static constexpr std::size_t kMaxPrefixes = 4096;

  explicit PrefixStats(char delimiter) : delimiter_(delimiter) {}

  bool enabled() const { return enabled_.load(std::memory_order_relaxed); }
  void enable(bool on) { enabled_ = on; }
  void note(const Command& command, const Result& result);
  void clear();
  // One "PREFIX" line each, and "END".
  std::string dump() const;

 private:
  struct Counts {
    std::uint64_t gets = 0;
    std::uint64_t hits = 0;
    std::uint64_t sets = 0;
    std::uint64_t deletes = 0;
  };

  const char delimiter_;
  std::atomic<bool> enabled_ = false;
  mutable Mutex mutex_;
  std::map<std::string, Counts, std::less<>> counts_ GUARDED_BY(mutex_);
};

}  // namespace memlease
