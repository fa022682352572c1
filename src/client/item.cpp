#include "memlease/item.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "readout.hpp"
#include "wire.hpp"

namespace memlease {
namespace {

// Servers read a greater exptime as a Unix time.
constexpr std::chrono::seconds kLongestTtl = std::chrono::days(30);

}  // namespace

std::int64_t Expiry::cut(std::chrono::seconds ttl) {
  if (ttl.count() < 0) throw std::invalid_argument("a ttl must not be negative");
  return std::min(ttl, kLongestTtl).count();
}

Expiry Expiry::exact(std::chrono::seconds ttl) {
  constexpr std::int64_t kLastExptime = std::numeric_limits<std::int32_t>::max();
  Expiry expiry;
  expiry.exptime_ = std::clamp<std::int64_t>(ttl.count(), client::kExpired, kLastExptime);
  if (ttl > kLongestTtl) {
    const std::int64_t now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
    expiry.exptime_ = std::min(now + expiry.exptime_, kLastExptime);
  }
  return expiry;
}

std::size_t Items::size() const { return readout_->lookups.size(); }

std::optional<ItemView> Items::operator[](std::size_t index) const { return readout_->item(index); }

const std::string& Items::error() const { return readout_->error; }

}  // namespace memlease
