#include "fake_tier.hpp"

namespace memlease::testing {

bool FakeTier::start_fetch(std::string_view key, std::uint64_t /*hash*/) {
  const auto found = copies.find(key);
  if (found != copies.end()) fetches.push_back({found->first, found->second});
  return found != copies.end();
}

void FakeTier::forget(std::string_view key, std::uint64_t /*hash*/,
                      const std::shared_ptr<Countdown>& confirmation) {
  if (const auto found = copies.find(key); found != copies.end()) copies.erase(found);
  if (!delays_confirmations || !confirmation) return;
  confirmation->add();
  unconfirmed_.push_back(confirmation);
}

void FakeTier::forget_prefix(std::string_view prefix) {
  std::erase_if(copies, [&](const auto& copy) { return copy.first.starts_with(prefix); });
}

bool FakeTier::finish(std::size_t number, Arrivals& arrivals, bool fails) {
  const Fetch fetch = std::move(fetches.at(number));
  fetches.erase(fetches.begin() + static_cast<std::ptrdiff_t>(number));
  const Fetched fetched{fetch.copy.value, fetch.copy.flags, fetch.copy.expires};
  return arrivals.arrive(fetch.key, fails ? std::nullopt : std::optional(fetched));
}

bool FakeTier::confirm_oldest() {
  if (unconfirmed_.empty()) return false;
  unconfirmed_.front()->finish_one();
  unconfirmed_.pop_front();
  return true;
}

}  // namespace memlease::testing
