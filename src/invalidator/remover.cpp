#include "invalidator/remover.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace memlease::invalidator {
namespace {

// Keys cannot be deleted while they are listed, so past this many a server is listed again.
constexpr std::size_t kMaxListedKeys = 100'000;

// In base64 these fill the 250 bytes that a key may have.
constexpr std::size_t kMaxBinaryKeyBytes = 186;

bool is_off(const Stats& settings, const std::string& name) {
  return std::ranges::count(settings, Stats::value_type{name, "no"}) > 0;
}

}  // namespace

void Remover::check(const Invalidations::Prefixes& prefixes) {
  has_command_ = false;
  if (prefixes.empty()) return;
  const bool is_memleased =
      std::ranges::count(connection_.stats(), "memlease_version", &Stats::value_type::first) > 0;
  const Stats settings = connection_.stats("settings");
  const std::string server = connection_.address().to_string();
  if (is_memleased || prefixes.contains("")) {
    if (is_off(settings, "flush_enabled")) {
      throw ServerRefusal(server + " runs with -F, so a table's keys cannot be cleared from it");
    }
  } else if (is_off(settings, "dump_enabled") || is_off(settings, "lru_crawler")) {
    throw ServerRefusal(server + " is a memcached that does not list its keys (-X, or " +
                        "no_lru_crawler), so a table's keys cannot be cleared from it");
  }
  has_command_ = is_memleased;
}

std::size_t Remover::remove_keys(std::span<std::string> keys, Invalidations::Prefixes& instead) {
  const std::span binary(std::partition(keys.begin(), keys.end(), is_valid_key), keys.end());
  const std::size_t hits = connection_.remove(keys.first(keys.size() - binary.size()));
  const std::span too_long = std::ranges::partition(
      binary, [](const std::string& key) { return key.size() <= kMaxBinaryKeyBytes; });
  for (const std::string& key : too_long) instead.emplace(legal_start(key));
  try {
    return hits + connection_.remove_raw(binary.first(binary.size() - too_long.size()));
  } catch (const ServerError&) {
    connection_.version();  // It is up, so it is a memcached from before keys in base64.
    for (const std::string& key : binary) instead.emplace(legal_start(key));
    return hits;
  }
}

void Remover::remove_prefixes(const Invalidations::Prefixes& prefixes) {
  if (!has_command_) check(prefixes);
  const bool had_command = std::exchange(has_command_, false);
  if (prefixes.contains("")) {
    connection_.flush_all();
  } else if (had_command) {
    connection_.remove_prefixes(std::vector(prefixes.begin(), prefixes.end()));
  } else {
    remove_by_listing(prefixes);
  }
  has_command_ = had_command;
}

void Remover::remove_by_listing(const Invalidations::Prefixes& prefixes) {
  std::vector<std::string> keys;
  do {
    keys.clear();
    connection_.list_keys([&](const KeyInfo& info) {
      if (keys.size() < kMaxListedKeys && longest_prefix(prefixes, info.key) != nullptr) {
        keys.push_back(info.key);
      }
    });
    Invalidations::Prefixes left;
    remove_keys(keys, left);
    if (left.empty()) continue;
    throw ServerError(connection_.address().to_string() + " cannot delete a binary key under " +
                      printable(*left.begin()));
  } while (keys.size() == kMaxListedKeys);
}

}  // namespace memlease::invalidator
