#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace memlease {

// Which keys auto-lease covers. A pattern is the start of a key, in which `*` stands for any run of
// bytes. Thread-safe.
class AutoPatterns {
 public:
  // A pattern that has matched none of this many reads is named in the log.
  static constexpr std::uint64_t kReadsBeforeWarning = 1000;

  struct Pattern {
    explicit Pattern(std::string pattern) : text(std::move(pattern)) {}

    // As the stats and the log show it.
    std::string name() const;

    const std::string text;
    std::atomic<bool> matched = false;
    alignas(64) std::atomic<std::uint64_t> misses = 0;
    std::atomic<std::uint64_t> dropped_fills = 0;
  };

  AutoPatterns(const std::vector<std::string>& patterns, std::vector<std::string> exceptions);

  static bool matches(std::string_view pattern, std::string_view key);

  bool empty() const { return patterns_.empty(); }
  const std::deque<Pattern>& patterns() const { return patterns_; }
  // The first pattern that covers the key, or null.
  Pattern* find(std::string_view key);
  // The same, for a read.
  Pattern* find_for_read(std::string_view key) {
    if (reads_ < kReadsBeforeWarning) [[unlikely]]
      look_for_idle_patterns(key);
    return find(key);
  }

 private:
  void look_for_idle_patterns(std::string_view key);

  std::deque<Pattern> patterns_;
  const std::vector<std::string> exceptions_;
  std::atomic<std::uint64_t> reads_ = 0;
};

}  // namespace memlease
