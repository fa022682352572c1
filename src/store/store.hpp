#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "store/allocator.hpp"
#include "store/item_table.hpp"
#include "store/resizer.hpp"

namespace memlease {

struct StoreOptions {
  std::size_t memory_limit = std::size_t{64} << 20;
  std::size_t writers = 1;
  bool may_evict = true;
  LeaseRules leases;
  std::uint64_t seed = 0;  // For hashes and lease tokens. It should be random.
};

struct StoreTotals {
  std::uint64_t items = 0;
  std::uint64_t bytes = 0;
  std::uint64_t index_bytes = 0;
  std::uint64_t segment_bytes = 0;
  std::uint64_t evictions = 0;
  std::uint64_t evicted_unfetched = 0;
  std::uint64_t evicted_nonzero = 0;
  std::uint64_t last_eviction = 0;  // As in Writer.
  std::uint64_t reclaimed = 0;
  std::uint64_t expired_unfetched = 0;
  std::uint64_t moved_bytes = 0;
  std::uint64_t waiters = 0;
  LeaseCounts leases;
};

// The cache's memory: items and leases, within a limit. KeyHandle works on one key; this has what
// spans keys. Thread-safe, given a Writer for each thread. Call it with no shard locked.
class Store {
 public:
  // Gets an item that is neither expired nor flushed, and its CAS.
  using ItemVisitor = std::function<void(const Item& item, std::uint64_t cas)>;

  explicit Store(const StoreOptions& options);

  ItemTable& table() { return table_; }
  LeaseCommons& lease_commons() { return lease_commons_; }
  Writer& writer(std::size_t number) { return allocator_.writers()[number]; }
  std::size_t shard_count() const { return table_.geometry.shard_count(); }
  void set_eviction_listener(EvictionListener listener) {
    allocator_.set_eviction_listener(std::move(listener));
  }

  // Two rounds of hints over a batch of keys let their cache misses overlap.
  Index::Home prefetch_buckets(std::uint64_t hash) {
    prefetch_for_write(&table_.shard_of(hash));
    const Index::Home home = table_.index.home(hash);
    home.prefetch();
    return home;
  }
  // Reads the index without its lock. What it finds is never used, only prefetched.
  void prefetch_item([[maybe_unused]] const Index::Home& home) const {
#if !defined(MEMLEASE_THREAD_SANITIZER)
    home.find([&](Index::Slot slot) {
      const char* line = table_.memory.data() + slot.ref();
      const char* const last = line + slot.size_hint() - 1;
      do {
        prefetch(line);
      } while ((line += kCacheLine) < last);
      prefetch(last);
      return false;
    });
#endif
  }

  // Remedies what the writer's last attempt to store the key lacked.
  Room make_room(Writer& writer, std::uint64_t hash, Time now);
  // Does what a write put off while it held its lock.
  void after_write(Writer& writer, Time now) {
    if (writer.crowded_shard) [[unlikely]] {
      resizer_.grow_index_soon(*std::exchange(writer.crowded_shard, std::nullopt), writer, now);
    }
  }
  // Gives up item memory if the lease tables have grown.
  void after_lease(Writer& writer, Time now) {
    if (resizer_.over(item_memory())) [[unlikely]]
      resizer_.fit(item_memory(), writer, now);
  }
  // A short step of background work. Returns whether more is waiting.
  bool maintain(Writer& writer, Time now);
  void expire_leases(Time now);

  // Makes every item gone, and voids every lease.
  void flush(Time now);
  // The same for one shard's keys with a prefix.
  void delete_prefix(std::size_t shard_number, std::string_view prefix, Time now);

  // Visits one of `slices` parts of a shard, under its lock. A key stays in its slice.
  void visit_slice(std::size_t shard_number, unsigned slice, unsigned slices, Time now,
                   const ItemVisitor& visit);
  StoreTotals totals();

  std::size_t memory_limit() const { return memory_limit_; }
  // Takes effect through maintain(). Fails if that much address space was not reserved.
  bool set_memory_limit(std::size_t limit);

  // Values that are still on the network may hold an eighth of the memory between them.
  // The newest one to wait may go past that, so that a crowd of stalled ones cannot keep it out.
  // `ticket` starts at 0, and is kept between tries.
  bool begin_upload(std::size_t size, std::uint64_t& ticket, Time now);
  void end_upload(std::size_t size) { uploading_bytes_ -= size; }
  std::atomic<std::size_t>& waiting_upload_bytes() { return waiting_upload_bytes_; }
  // How long a transfer may stall under pressure. The more uploads wait, the shorter it is.
  Duration stall_allowance() const;
  // Whether pins and uploads have lately kept others from memory, so that stalled ones must go.
  bool under_pressure(Time now) const { return now < pressure_until_.load(); }

  // The rest is for saving and loading, while no other thread uses the store.

  // Visits the items, oldest first, giving their memory back as it goes. The store is then
  // unusable.
  void drain(Time now, const ItemVisitor& visit);
  void visit_hold_offs(Time now, const LeaseTable::HoldOffVisitor& visit);
  void hold_off_all(Time until);
  std::uint64_t highest_cas() const;
  // Lets an empty store take over from another, so that CAS values stay compact and keep rising.
  void succeed(std::uint64_t hash_seed, std::uint64_t highest_cas);

  // Sizes an empty store's index for as many of these items as will fit, to spare it from growing.
  void expect(std::size_t items, std::size_t item_bytes, Writer& writer, Time now) {
    resizer_.reserve(items, item_bytes, writer, now);
  }

  // The shard must be locked.
  LeaseTable& leases_of(Shard& shard);

 private:
  std::size_t item_memory() const { return memory_limit_ - lease_commons_.bytes; }
  void note_pressure(Time now) { pressure_until_ = now + std::chrono::seconds(1); }
  void void_prefix(Shard& shard, std::string_view prefix, Time now);
  void evict_from_index(Writer& writer, std::uint64_t hash);

  LeaseCommons lease_commons_;
  ItemTable table_;
  Allocator allocator_;
  Resizer resizer_;
  std::atomic<std::size_t> memory_limit_;
  std::atomic<Time> pressure_until_{};
  alignas(64) std::atomic<std::size_t> uploading_bytes_ = 0;
  std::atomic<std::size_t> waiting_upload_bytes_ = 0;
  std::atomic<std::uint64_t> upload_tickets_ = 0;
};

}  // namespace memlease
