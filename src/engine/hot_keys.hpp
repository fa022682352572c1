#pragma once

#include <array>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/lock.hpp"
#include "command/result.hpp"

namespace memlease {

// One thread's sample of the busiest keys of the last five to ten seconds.
class alignas(64) HotKeys {
 public:
  enum List { kReads, kBytes, kContention, kListCount };
  // For each list, the rate a second of each key.
  using Rates = std::array<std::map<std::string, double>, kListCount>;

  void note_read(std::string_view key, std::uint64_t hash, std::size_t bytes, Time now) {
    if (--reads_.countdown == 0 || bytes >= kAlwaysSampledBytes) [[unlikely]] {
      sample_read(key, hash, bytes, now);
    }
  }
  void note_contention(std::string_view key, std::uint64_t hash, Time now);

  // Any thread may call this.
  void add_to(Rates& rates, Time now) const;
  // The reply to `stats hotkeys`.
  static Report report(const Rates& rates);

 private:
  static constexpr Duration kPeriod = std::chrono::seconds(5);
  static constexpr std::size_t kAlwaysSampledBytes = 64 * 1024;

  // Takes every event at first, and fewer the more there are in a period.
  struct Sampler {
    std::uint32_t countdown = 1;
    std::uint32_t weight = 1;  // The events that the next sample stands for.
    std::uint32_t taken = 0;
  };
  struct Candidate {
    std::uint64_t hash = 0;
    std::uint64_t count = 0;
    std::string key;
  };
  using Set = std::array<Candidate, 4>;
  struct Window {
    std::int64_t period = -2;
    std::array<std::array<Set, 32>, kListCount> lists;
  };

  void sample_read(std::string_view key, std::uint64_t hash, std::size_t bytes, Time now);
  std::uint32_t take_sample(Sampler& sampler);
  void count(List list, std::string_view key, std::uint64_t hash, std::uint64_t amount, Time now)
      REQUIRES(mutex_);

  Sampler reads_;
  Sampler contention_;
  std::minstd_rand random_;
  mutable Mutex mutex_;
  std::array<std::unique_ptr<Window>, 2> windows_ GUARDED_BY(mutex_);
};

}  // namespace memlease
