#include "memlease/client.hpp"

#include <algorithm>
#include <utility>

#include "fleet.hpp"
#include "lookup.hpp"
#include "markers.hpp"
#include "updates.hpp"
#include "writes.hpp"

namespace memlease {

using namespace client;

namespace {

Value value_of(const std::optional<ItemView>& item) {
  return item ? Value(std::in_place, item->value) : std::nullopt;
}

// For Items or a Fetch.
template <typename Answers>
void append_values(const Answers& answers, std::vector<Value>& values) {
  for (std::size_t i = 0; i < answers.size(); ++i) values.push_back(value_of(answers[i]));
}

std::vector<std::string_view> views_of(std::span<const std::string> keys) {
  return {keys.begin(), keys.end()};
}

Outcome checked_store(Fleet& fleet, const Storage& storage) {
  check_key(storage.key);
  return store_at_home(fleet, storage);
}

}  // namespace

Client::Client(const Config& config, Logger logger, InterruptCheck check)
    : fleet_(std::make_shared<Fleet>(config, std::move(logger), std::move(check))) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

void Client::close() { fleet_->close(); }

Value Client::get_or_fill(std::string_view key, std::chrono::seconds ttl, const Loader& loader) {
  const Expiry expiry = ttl;
  Lease lease(*this, key);
  if (lease.is_hit()) return value_of(lease.item());
  Value value = loader(lease.source());
  lease.fill({.value = value, .expiry = expiry});
  return value;
}

Value Client::get_or_fill(std::string_view key, std::chrono::seconds ttl,
                          const std::function<Value()>& loader) {
  return get_or_fill(key, ttl, [&loader](Source /*source*/) { return loader(); });
}

std::vector<Value> Client::get_or_fill(std::span<const std::string> keys, std::chrono::seconds ttl,
                                       const BatchLoader& loader) {
  const Expiry expiry = ttl;
  Fetch fetch(*this, views_of(keys));
  for (auto step = fetch.next(); !step.empty(); step = fetch.next()) {
    std::vector<std::string> missing;
    for (const std::size_t index : step) missing.push_back(keys[index]);
    const std::vector<Value> rows = loader(missing, fetch.source());
    std::vector<Loaded> loaded;
    loaded.reserve(rows.size());
    for (const Value& row : rows) loaded.push_back({.value = row, .expiry = expiry});
    fetch.fill(loaded);
  }
  std::vector<Value> values;
  values.reserve(keys.size());
  append_values(fetch, values);
  return values;
}

Report Client::invalidate(std::string_view key) { return invalidate(std::span(&key, 1)); }

Report Client::invalidate(std::span<const std::string> keys) { return invalidate(views_of(keys)); }

Report Client::invalidate(std::span<const std::string_view> keys) {
  std::ranges::for_each(keys, check_key);
  Status marked = set_markers(*fleet_, keys);
  Report report = remove_everywhere(*fleet_, keys);
  if (report.ok()) report.error = std::move(marked.error);
  return report;
}

Report Client::remove(std::string_view key) { return remove(std::span(&key, 1)); }

Report Client::remove(std::span<const std::string_view> keys) {
  std::ranges::for_each(keys, check_key);
  return remove_everywhere(*fleet_, keys);
}

Status Client::remove_prefix(std::string_view prefix) {
  check_key(prefix);
  return clear_everywhere(*fleet_, prefix);
}

Status Client::flush() { return clear_everywhere(*fleet_, ""); }

Value Client::get(std::string_view key) { return value_of(read(key)[0]); }

std::vector<Value> Client::get(std::span<const std::string> keys) {
  std::vector<Value> values;
  values.reserve(keys.size());
  const std::vector<std::string_view> views = views_of(keys);
  std::ranges::for_each(views, check_key);
  while (values.size() < keys.size()) {
    append_values(read_part(std::span(views).subspan(values.size())), values);
  }
  return values;
}

Items Client::read_part(std::span<const std::string_view> keys) {
  PartSizer& sizer = fleet_->part_sizer();
  Items items = read(keys.first(std::min(sizer.keys(), keys.size())));
  sizer.learn(items.size(), items.readout_->inbox.size());
  return items;
}

Items Client::read(std::string_view key) { return read(std::span(&key, 1)); }

Items Client::read(std::span<const std::string_view> keys) {
  ReadoutPtr readout = Readout::of(keys);
  look_up(*fleet_, *readout, Question::kGet);
  return Items(std::move(readout));
}

Items Client::gets(std::string_view key) {
  ReadoutPtr readout = Readout::of({&key, 1});
  look_up_at_home(*fleet_, *readout);
  return Items(std::move(readout));
}

Report Client::set(std::string_view key, std::string_view value, std::chrono::seconds ttl) {
  return set(Write{.key = key, .value = value, .expiry = ttl});
}

Report Client::set(const Write& write) { return set(std::span(&write, 1)); }

Report Client::set(std::span<const Write> writes) {
  std::ranges::for_each(writes, check_key, &Write::key);
  return store_everywhere(*fleet_, writes);
}

Outcome Client::add(const Write& write) {
  return checked_store(*fleet_, Storage::of(Verb::kAdd, write));
}

Outcome Client::replace(const Write& write) {
  return checked_store(*fleet_, Storage::of(Verb::kReplace, write));
}

Outcome Client::cas(const Write& write, std::uint64_t cas) {
  return checked_store(*fleet_, Storage::of(Verb::kCas, write, cas));
}

Outcome Client::incr(std::string_view key, std::uint64_t delta) {
  check_key(key);
  return count_at_home(*fleet_, "incr", key, delta);
}

Outcome Client::decr(std::string_view key, std::uint64_t delta) {
  check_key(key);
  return count_at_home(*fleet_, "decr", key, delta);
}

Outcome Client::touch(std::string_view key, Expiry expiry) {
  check_key(key);
  return touch_at_home(*fleet_, key, expiry);
}

}  // namespace memlease
