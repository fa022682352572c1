#include "engine/hot_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/encoding.hpp"

namespace memlease {

// The gaps are random, so that no pattern of requests can hide a key.
std::uint32_t HotKeys::take_sample(Sampler& sampler) {
  constexpr std::uint32_t kMaxGap = 512;
  const std::uint32_t gap = std::min(1 + ++sampler.taken / 64, kMaxGap);
  sampler.countdown = 1 + static_cast<std::uint32_t>(random_() % (2 * gap - 1));
  return std::exchange(sampler.weight, gap);
}

void HotKeys::sample_read(std::string_view key, std::uint64_t hash, std::size_t bytes, Time now) {
  const std::uint64_t weight = reads_.countdown == 0 ? take_sample(reads_) : 0;
  const Locked lock(mutex_);
  count(kReads, key, hash, weight, now);
  count(kBytes, key, hash, bytes >= kAlwaysSampledBytes ? bytes : bytes * weight, now);
}

void HotKeys::note_contention(std::string_view key, std::uint64_t hash, Time now) {
  if (--contention_.countdown != 0) return;
  const Locked lock(mutex_);
  count(kContention, key, hash, take_sample(contention_), now);
}

// A newcomer wears down the weakest candidate in its set, and takes its place at zero.
void HotKeys::count(List list, std::string_view key, std::uint64_t hash, std::uint64_t amount,
                    Time now) {
  if (amount == 0) return;
  const std::int64_t period = now / kPeriod;
  auto& window = windows_[static_cast<std::size_t>(period) % windows_.size()];
  if (!window || window->period != period) {
    window = std::make_unique<Window>();
    window->period = period;
    reads_.taken = contention_.taken = 0;
  }
  Set& set = window->lists[list][(hash >> 32) % window->lists[list].size()];
  if (const auto known = std::ranges::find(set, hash, &Candidate::hash); known != set.end()) {
    known->count += amount;
    return;
  }
  Candidate& weakest = *std::ranges::min_element(set, {}, &Candidate::count);
  if (weakest.count > amount) {
    weakest.count -= amount;
    return;
  }
  weakest.hash = hash;
  weakest.count = amount;
  weakest.key = key;
}

void HotKeys::add_to(Rates& rates, Time now) const {
  const std::int64_t first_period = std::max<std::int64_t>(now / kPeriod - 1, 0);
  const double seconds = std::max(fractional_seconds(now - first_period * kPeriod), 1.0);
  const Locked lock(mutex_);
  for (const auto& window : windows_) {
    if (!window || window->period < first_period) continue;
    for (std::size_t list = 0; list < kListCount; ++list) {
      for (const Set& set : window->lists[list]) {
        for (const Candidate& seen : set) {
          if (seen.count != 0) rates[list][seen.key] += static_cast<double>(seen.count) / seconds;
        }
      }
    }
  }
}

Report HotKeys::report(const Rates& rates) {
  constexpr std::array<std::string_view, kListCount> kNames{"reads", "bytes", "contention"};
  constexpr std::size_t kRanks = 10;
  Report lines;
  for (std::size_t list = 0; list < kListCount; ++list) {
    using Ranked = std::pair<std::string, double>;
    std::vector<Ranked> ranked(rates[list].begin(), rates[list].end());
    std::ranges::sort(ranked, std::greater(), &Ranked::second);
    for (std::size_t rank = 0; rank < std::min(kRanks, ranked.size()); ++rank) {
      const std::string name = fmt::format("{}_{}_", kNames[list], rank + 1);
      lines.emplace_back(name + "key", percent_encode(ranked[rank].first));
      lines.emplace_back(name + "per_second",
                         fmt::format("{:.0f}", std::ceil(ranked[rank].second)));
    }
  }
  return lines;
}

}  // namespace memlease
