#include "memlease/client.hpp"

#include <algorithm>
#include <utility>

#include "fleet.hpp"
#include "lookup.hpp"
#include "markers.hpp"
#include "read_through.hpp"
#include "writes.hpp"

namespace memlease {

using namespace client;

namespace {

Lookup lookup_of(std::string_view key) {
  check_key(key);
  return {.key = key};
}

std::vector<Lookup> lookups_of(std::span<const std::string> keys) {
  std::vector<Lookup> lookups;
  lookups.reserve(keys.size());
  for (const std::string& key : keys) lookups.push_back(lookup_of(key));
  return lookups;
}

std::vector<Value> take_values(std::vector<Lookup>& lookups) {
  std::vector<Value> values;
  values.reserve(lookups.size());
  for (Lookup& lookup : lookups) values.push_back(std::move(lookup.value));
  return values;
}

Status mark_and_remove(Fleet& fleet, std::span<const std::string_view> keys) {
  std::ranges::for_each(keys, check_key);
  const Status marked = set_markers(fleet, keys);
  const Status removed = remove_everywhere(fleet, keys);
  return removed.ok() ? marked : removed;
}

}  // namespace

struct Client::Impl : Fleet {
  using Fleet::Fleet;
};

Client::Client(const Config& config, Logger logger)
    : impl_(std::make_unique<Impl>(config, std::move(logger))) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Value Client::get_or_fill(std::string_view key, std::chrono::seconds ttl, const Loader& loader) {
  Lookup lookup = lookup_of(key);
  read_through(*impl_, {&lookup, 1}, ttl, [&loader](const auto& /*keys*/, Source source) {
    std::vector<Value> values;
    values.push_back(loader(source));
    return values;
  });
  return std::move(lookup.value);
}

Value Client::get_or_fill(std::string_view key, std::chrono::seconds ttl,
                          const std::function<Value()>& loader) {
  return get_or_fill(key, ttl, [&loader](Source /*source*/) { return loader(); });
}

std::vector<Value> Client::get_or_fill(std::span<const std::string> keys, std::chrono::seconds ttl,
                                       const BatchLoader& loader) {
  std::vector<Lookup> lookups = lookups_of(keys);
  read_through(*impl_, lookups, ttl, loader);
  return take_values(lookups);
}

Status Client::invalidate(std::string_view key) { return mark_and_remove(*impl_, {&key, 1}); }

Status Client::invalidate(std::span<const std::string> keys) {
  return mark_and_remove(*impl_, std::vector<std::string_view>(keys.begin(), keys.end()));
}

Status Client::remove(std::string_view key) {
  check_key(key);
  return remove_everywhere(*impl_, {&key, 1});
}

Value Client::get(std::string_view key) {
  Lookup lookup = lookup_of(key);
  look_up(*impl_, {&lookup, 1}, "get");
  return std::move(lookup.value);
}

std::vector<Value> Client::get(std::span<const std::string> keys) {
  std::vector<Lookup> lookups = lookups_of(keys);
  look_up(*impl_, lookups, "get");
  return take_values(lookups);
}

Status Client::set(std::string_view key, std::string_view value, std::chrono::seconds ttl) {
  check_key(key);
  return store_everywhere(*impl_, {.key = key, .value = value, .exptime = to_exptime(ttl)});
}

}  // namespace memlease
