#include "invalidator/binlog/gtid_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <limits>

#include "invalidator/byte_writer.hpp"
#include "invalidator/errors.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

constexpr std::size_t kUuidBytes = 16;
constexpr std::size_t kMaxTagBytes = 32;
constexpr std::uint64_t kMaxNumber = std::numeric_limits<std::int64_t>::max();

[[noreturn]] void reject() { throw LogGap("a set of GTIDs is malformed"); }

}  // namespace

GtidSet GtidSet::parse(std::string_view text) {
  std::string compact = ascii_lower(text);
  std::erase_if(compact, [](unsigned char byte) { return std::isspace(byte) != 0; });
  GtidSet set;
  for (std::string_view rest = compact; !rest.empty();) {
    std::string_view entry = take_until(rest, ',');
    std::string digits(take_until(entry, ':'));
    std::erase(digits, '-');
    Gtid::Origin origin{.uuid = from_hex(digits).value_or("")};
    if (origin.uuid.size() != kUuidBytes) reject();
    while (!entry.empty()) {
      std::string_view word = take_until(entry, ':');
      if (word.empty() || word.size() > 2 * kMaxTagBytes) reject();
      if (std::isdigit(static_cast<unsigned char>(word.front())) == 0) {
        origin.tag = word;
        continue;
      }
      const auto first = to_number(take_until(word, '-'));
      const auto last = word.empty() ? first : to_number(word);
      if (!first || !last || *first > *last || *last > kMaxNumber) reject();
      set.add(origin, *first, *last);
    }
  }
  return set;
}

std::string GtidSet::to_string() const {
  std::string text;
  for (const auto& [origin, runs] : runs_) {
    text += (text.empty() ? "" : ",") + uuid_text(origin.uuid);
    if (!origin.tag.empty()) text += ":" + origin.tag;
    for (const auto& [first, last] : runs) text += fmt::format(":{}-{}", first, last);
  }
  return text;
}

// Only a server that has issued a tag knows the format with tags, which is marked by a 1 in the
// first and last byte of the count.
std::string GtidSet::encode() const {
  const bool tagged =
      std::ranges::any_of(runs_, [](const auto& entry) { return !entry.first.tag.empty(); });
  std::string bytes =
      tagged ? "\1" + little_endian(runs_.size(), 6) + "\1" : little_endian(runs_.size(), 8);
  for (const auto& [origin, runs] : runs_) {
    bytes += origin.uuid;
    if (tagged) bytes += little_endian(2 * origin.tag.size(), 1) + origin.tag;
    bytes += little_endian(runs.size(), 8);
    for (const auto& [first, last] : runs) {
      bytes += little_endian(first, 8) + little_endian(last + 1, 8);
    }
  }
  return bytes;
}

bool GtidSet::contains(const GtidSet& other) const {
  for (const auto& [origin, runs] : other.runs_) {
    for (const auto& [first, last] : runs) {
      if (!contains(origin, first, last)) return false;
    }
  }
  return true;
}

GtidSet GtidSet::intersection(const GtidSet& other) const {
  GtidSet common;
  for (const auto& [origin, runs] : runs_) {
    const auto found = other.runs_.find(origin);
    if (found == other.runs_.end()) continue;
    auto ours = runs.begin();
    for (auto theirs = found->second.begin();
         ours != runs.end() && theirs != found->second.end();) {
      const std::uint64_t first = std::max(ours->first, theirs->first);
      const std::uint64_t last = std::min(ours->second, theirs->second);
      if (first <= last) common.add(origin, first, last);
      ++(ours->second < theirs->second ? ours : theirs);
    }
  }
  return common;
}

void GtidSet::remove(const Gtid& gtid) {
  if (!contains(gtid)) return;
  Runs& runs = runs_.at(gtid.origin);
  const auto [first, last] = *std::prev(runs.upper_bound(gtid.number));
  runs.erase(first);
  if (first < gtid.number) runs[first] = gtid.number - 1;
  if (gtid.number < last) runs[gtid.number + 1] = last;
  if (runs.empty()) runs_.erase(gtid.origin);
}

void GtidSet::add(const Gtid::Origin& origin, std::uint64_t first, std::uint64_t last) {
  Runs& runs = runs_[origin];
  auto next = runs.upper_bound(first);
  for (; next != runs.end() && next->first <= last + 1; next = runs.erase(next)) {
    last = std::max(last, next->second);
  }
  if (next != runs.begin() && std::prev(next)->second + 1 >= first) {
    std::prev(next)->second = std::max(std::prev(next)->second, last);
  } else {
    runs.emplace_hint(next, first, last);
  }
}

bool GtidSet::contains(const Gtid::Origin& origin, std::uint64_t first, std::uint64_t last) const {
  const auto found = runs_.find(origin);
  if (found == runs_.end()) return false;
  const auto next = found->second.upper_bound(first);
  return next != found->second.begin() && last <= std::prev(next)->second;
}

}  // namespace memlease::invalidator
