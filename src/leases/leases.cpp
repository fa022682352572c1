#include "leases/leases.hpp"

#include <random>

#include "base/hash.hpp"

namespace memlease {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

// Far enough below 2^62 that tokens never reach mcrouter's reserved range, 0x7aceb00c << 32.
std::uint64_t pick_first_token(std::uint64_t seed) {
  std::mt19937_64 random(hash_bytes("token", seed));
  return std::uniform_int_distribution<std::uint64_t>(1ULL << 32, 1ULL << 61)(random);
}

}  // namespace

Leases::Leases(const Options& options, const PrefixDeletes& prefixes, Budget& heap)
    : tables_(options.shard_count),
      commons_{options.rules, pick_first_token(options.seed), prefixes, heap} {
  set_memory_limit(options.memory_limit);
}

Leases::~Leases() {
  for_each_table([](LeaseTable& table) { delete &table; });
}

// docs/limits.md states these.
void Leases::set_memory_limit(std::size_t limit) {
  const std::size_t entries = std::max(limit / 32, std::clamp(limit / 8, kMiB, 8 * kMiB));
  commons_.bytes_per_shard = entries / tables_.size();
  commons_.waiters.set_limit(std::max<std::size_t>(16384, limit / 16384));
  commons_.offered_bytes.set_limit(2 * kMiB + limit / 256);
  commons_.hold_offs.set_limit(std::max<std::size_t>(16384, limit / 512));
  commons_.remembered_miss_bytes.set_limit(std::min(limit / 8, 4 * kMiB) + kMiB + limit / 256);
}

template <typename Visit>
void Leases::for_each_table(Visit visit) const {
  if (!used_) return;
  for (LeaseTable* table : tables_) {
    if (table != nullptr) visit(*table);
  }
}

LeaseTable& Leases::table_for(std::uint64_t hash) {
  std::atomic<LeaseTable*>& slot = tables_[shard_of(hash)];
  LeaseTable* table = slot;
  if (table != nullptr) [[likely]]
    return *table;
  used_ = true;
  auto made = std::make_unique<LeaseTable>(commons_, shard_of(hash));
  return slot.compare_exchange_strong(table, made.get()) ? *made.release() : *table;
}

std::size_t Leases::settle(std::size_t shard, Time now) {
  LeaseTable* table = tables_[shard];
  return table == nullptr ? 0 : table->settle(now);
}

void Leases::void_all(Time now) {
  for_each_table([&](LeaseTable& table) { table.void_all(now); });
}

void Leases::visit_hold_offs(Time now, const HoldOffs::Visitor& visit) {
  for_each_table([&](LeaseTable& table) { table.visit_hold_offs(now, visit); });
}

LeaseCounts Leases::counts() const {
  LeaseCounts sum;
  for_each_table([&](LeaseTable& table) { table.add_to(sum); });
  return sum;
}

}  // namespace memlease
