#pragma once

#include <deque>
#include <map>
#include <string>

#include "tiers/tier.hpp"

namespace memlease::testing {

// A lower tier whose fetches end when, and as, the test says. For one thread.
class FakeTier final : public Tier {
 public:
  struct Copy {
    std::string value;
    std::uint32_t flags = 0;
    Time expires = kNever;
  };
  // It carries the copy as that was when the fetch began.
  struct Fetch {
    std::string key;
    Copy copy;
  };

  bool active() const override { return true; }
  Duration patience() const override { return next_patience; }
  bool start_fetch(std::string_view key, std::uint64_t hash) override;
  void forget(std::string_view key, std::uint64_t hash,
              const std::shared_ptr<Countdown>& confirmation) override;
  void forget_prefix(std::string_view prefix) override;

  // Ends one of `fetches`. Returns whether its value was kept.
  bool finish(std::size_t number, Arrivals& arrivals, bool fails = false);
  // Returns whether there was a write to confirm.
  bool confirm_oldest();

  std::map<std::string, Copy, std::less<>> copies;
  std::deque<Fetch> fetches;
  Duration next_patience = std::chrono::milliseconds(100);
  bool delays_confirmations = false;

 private:
  std::deque<std::shared_ptr<Countdown>> unconfirmed_;
};

}  // namespace memlease::testing
