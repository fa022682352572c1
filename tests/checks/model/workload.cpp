#include "model/workload.hpp"

#include <array>

namespace memlease::checks {
namespace {

constexpr std::size_t kPoolSize = 256 * 1024;
constexpr std::size_t kPools = 24;
constexpr auto kPrefixes =
    std::to_array<std::string_view>({"k", "user:", Workload::kAutoLeasePrefix});

// Values are slices of these. No slice could be taken for a number, even after some digits. The
// first is random, and each other is made of words of its own, so that it wants its own dictionary.
std::vector<std::string> make_pools() {
  Random random(0);
  const auto bytes = [&](std::size_t count, std::uint32_t highest) {
    std::string text(count, '\0');
    for (char& byte : text) byte = static_cast<char>(random.between('9' + 1, highest));
    return text;
  };
  std::vector<std::string> pools{bytes(kPoolSize, 256 + 8)};
  while (pools.size() < kPools) {
    const std::string words = bytes(1200, 'z');
    std::string& pool = pools.emplace_back();
    while (pool.size() < kPoolSize) pool += words.substr(random.below(60) * 20, 20);
  }
  return pools;
}

}  // namespace

std::vector<std::string> Workload::make_keys(Random& random, std::size_t count) {
  std::vector<std::string> keys(count);
  for (std::size_t i = 0; i < count; ++i) {
    // Few enough are under --auto-lease for their leases to fit the table.
    keys[i] = std::string(kPrefixes[random.below(i < 150 ? 3 : 2)]) + std::to_string(i);
    const std::size_t size = random.one_in(50) ? random.between(240, 250) : random.below(36);
    if (size > keys[i].size() && random.one_in(2))
      keys[i].insert(keys[i].size(), size - keys[i].size(), '\xe9');
  }
  return keys;
}

void Workload::change_phase() {
  const std::size_t keys = model_.keys().size();
  active_keys_ =
      random_.pick({keys, keys, keys, keys, std::min<std::size_t>(keys, 400), kLeasedKeys});
  usual_size_ = random_.pick({12, 12, 100, 700, 1200, 2500});
  large_one_in_ = random_.pick({30, 300, 3000, 30000});
}

Model::Key& Workload::make(bool binary, Request& request) {
  const std::size_t number =
      random_.below(random_.one_in(3) ? random_.pick<std::size_t>({4, kLeasedKeys}) : active_keys_);
  Model::Key& key = model_.keys()[number];
  const bool leased = number < kLeasedKeys;
  request = {.verb = pick_verb(key, leased), .key = key.name};
  if (request.puts() && model_.footprint() > budget_) request.verb = Verb::kDelete;

  const bool has_meta_form = request.verb != Verb::kLeaseGet && request.verb != Verb::kLeaseWait &&
                             request.verb != Verb::kFill;
  request.dialect = binary                               ? Dialect::kBinary
                    : has_meta_form && random_.one_in(2) ? Dialect::kMeta
                                                         : Dialect::kText;
  if (request.reads()) {
    add_read_options(request);
    return key;
  }
  if (request.puts()) {
    add_put_options(key, request);
  } else if (request.counts()) {
    add_count_options(request);
  } else {
    add_delete_options(leased, request);
  }
  const bool may_compare =
      request.verb == Verb::kSet ||
      (request.dialect != Dialect::kText && request.verb != Verb::kAdd && has_meta_form);
  if (may_compare && random_.one_in(6)) request.cas = pick_cas(key);
  if (request.meta() && random_.one_in(12)) request.own_cas = pick_cas(key);
  return key;
}

Model::Key& Workload::pick_plain_key() {
  for (;;) {
    Model::Key& key = model_.keys()[random_.below(model_.keys().size())];
    if (!key.automatic) return key;
  }
}

Request Workload::make_keyless(bool binary) {
  if (!binary && !random_.one_in(4)) {
    const std::string_view key = model_.keys()[random_.below(active_keys_)].name;
    return {.verb = Verb::kDeletePrefix, .key = key.substr(0, random_.between(1, 7))};
  }
  Request request{.verb = Verb::kFlush, .dialect = binary ? Dialect::kBinary : Dialect::kText};
  if (random_.one_in(2)) request.exptime = pick_exptime();
  return request;
}

Verb Workload::pick_verb(const Model::Key& key, bool leased) {
  using enum Verb;
  if (leased && !key.automatic && random_.one_in(2)) {
    if (!key.leases.empty() && random_.one_in(3)) return kFill;
    return random_.pick(
        {kLeaseGet, kLeaseGet, kLeaseWait, kLeaseWait, kLeaseWait, kFill, kDelete, kDelete});
  }
  if (leased && random_.one_in(6)) return kDelete;
  return random_.pick({kGet, kGet, kGet, kGet, kGet, kGet, kTouch, kSet, kSet, kSet, kSet, kSet,
                       kAdd, kReplace, kAppend, kPrepend, kDelete, kIncrement, kDecrement});
}

std::int64_t Workload::pick_exptime() {
  constexpr std::int64_t kThirtyDays = 30 * 24 * 3600;
  switch (random_.below(16)) {
    case 0:
      return random_.pick<std::int64_t>({kThirtyDays + 1, -2});
    case 1:
      return whole_seconds(model_.now()) + random_.below(4);
    case 2:
    case 3:
    case 4:
      return random_.between(1, 3);
    case 5:
      return random_.pick<std::int64_t>({60, 5000, kThirtyDays});
    default:
      return 0;
  }
}

std::uint64_t Workload::pick_cas(const Model::Key& key) {
  if (random_.one_in(8)) return Model::kOwnCasStart + random_.below(4);
  if (key.item && key.item->cas != 0 && !random_.one_in(4)) return key.item->cas;
  return std::max<std::uint64_t>(
      key.last_cas - std::min<std::uint64_t>(key.last_cas, random_.pick({0, 0, 8})), 1);
}

std::uint64_t Workload::pick_token(const Model::Key& key) {
  if (!key.leases.empty() && !random_.one_in(5)) {
    return key.leases[random_.below(key.leases.size())].token;
  }
  const std::uint64_t foreign = model_.keys()[random_.below(kLeasedKeys)].last_token;
  return random_.pick<std::uint64_t>({0, 1, key.last_token, key.last_token + 1, foreign});
}

std::string_view Workload::pick_value() {
  static const std::vector<std::string> pools = make_pools();
  if (random_.one_in(3000)) usual_pool_ = random_.below(kPools);
  const std::string& pool = pools[random_.one_in(8) ? 0 : usual_pool_];
  if (random_.one_in(5)) {
    digits_ = std::to_string(random_.one_in(8) ? random_.next() : random_.below(1000));
    return digits_;
  }
  std::size_t size = random_.below(usual_size_);
  if (random_.one_in(large_one_in_)) {
    size = random_.one_in(8)
               ? max_item_size_ - random_.between(50, 100)
               : random_.below(random_.pick<std::size_t>({2000, 8000, max_item_size_}));
  }
  return std::string_view(pool).substr(random_.below(kPoolSize - size), size);
}

void Workload::add_read_options(Request& request) {
  if (request.verb == Verb::kLeaseWait) request.amount = random_.pick({0, 30, 900, 100'000});
  if (request.verb == Verb::kTouch || (request.verb == Verb::kGet && random_.one_in(12))) {
    request.exptime = pick_exptime();
  } else if (request.meta() && random_.one_in(10)) {
    request.create = pick_exptime();
  }
  if (request.meta() && random_.one_in(10)) request.recache = random_.between(1, 100);
}

void Workload::add_put_options(const Model::Key& key, Request& request) {
  request.value = pick_value();
  if (request.verb == Verb::kFill) request.token = pick_token(key);
  if (!request.joins()) {
    request.exptime = pick_exptime();
    request.flags = random_.one_in(2) ? 0 : static_cast<std::uint32_t>(random_.next());
    request.invalidate = request.meta() && random_.one_in(4);
  } else if (request.meta() && random_.one_in(4)) {
    request.create = pick_exptime();
  }
}

void Workload::add_count_options(Request& request) {
  request.amount = random_.one_in(8) ? random_.next() : random_.below(200);
  request.initial = random_.below(1000);
  if (request.dialect != Dialect::kText && random_.one_in(3)) request.create = pick_exptime();
  if (request.meta() && random_.one_in(6)) request.exptime = pick_exptime();
}

void Workload::add_delete_options(bool leased, Request& request) {
  if (!request.meta()) {
    if (leased && random_.one_in(10)) request.exptime = random_.pick({0, 1, 1, 2});
    return;
  }
  request.invalidate = random_.one_in(4);
  request.empty = random_.one_in(10);
  if (request.invalidate && random_.one_in(2)) request.exptime = pick_exptime();
}

}  // namespace memlease::checks
