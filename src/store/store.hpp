#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "base/doorbell.hpp"
#include "store/allocator.hpp"
#include "store/item_table.hpp"
#include "store/resizer.hpp"
#include "store/upload_queue.hpp"

namespace memlease {

struct StoreOptions {
  std::size_t memory_limit = std::size_t{64} << 20;
  std::size_t writers = 1;
  bool may_evict = true;
  std::uint64_t seed = 0;  // For hashes. It should be random.
};

struct StoreTotals {
  std::uint64_t items = 0;
  std::uint64_t bytes = 0;
  std::uint64_t packed_items = 0;
  std::uint64_t saved_bytes = 0;
  std::uint64_t index_bytes = 0;
  std::uint64_t segment_bytes = 0;
  std::uint64_t evictions = 0;
  std::uint64_t evicted_unfetched = 0;
  std::uint64_t evicted_nonzero = 0;
  std::uint64_t last_eviction = 0;  // As in Writer.
  std::uint64_t reclaimed = 0;
  std::uint64_t expired_unfetched = 0;
  std::uint64_t moved_bytes = 0;
  Time oldest_opened = kNever;  // When the memory that is next to be evicted was written.
};

// The cache's items, within a limit. KeyHandle works on one key; this has what
// spans keys. Thread-safe, given a Writer for each thread. Call it with no shard locked.
class Store {
 public:
  // Gets an item that is neither expired nor flushed, and its CAS.
  using ItemVisitor = std::function<void(const Item& item, std::uint64_t cas)>;

  Store(const StoreOptions& options, PrefixDeletes& prefixes);

  std::uint64_t hash(std::string_view key) const { return table_.hash(key); }
  // Keeps the memory from being swapped out. Fails if the process may not.
  bool lock_memory() { return table_.memory.lock(memory_limit_); }
  const Geometry& geometry() const { return table_.geometry; }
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
        prefetch_for_read(line);
      } while ((line += kCacheLine) < last);
      prefetch_for_read(last);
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
  // Whatever else grows with the load is charged here, and items give way to it.
  Budget& heap() { return table_.heap; }
  // Gives up item memory if that has grown.
  void fit_to_heap(Writer& writer, Time now) {
    if (resizer_.over(item_memory())) [[unlikely]]
      resizer_.fit(item_memory(), writer, now);
  }
  // A short step of background work. Returns whether more is waiting.
  bool maintain(Writer& writer, Time now);

  // Makes every item gone.
  void flush(Time now);
  // Frees one shard's items that are gone. Returns how many items it looked at.
  std::size_t purge(std::size_t shard_number, Writer& writer, Time now);

  // Visits one of `slices` parts of a shard, under its lock. A key stays in its slice.
  void visit_slice(std::size_t shard_number, unsigned slice, unsigned slices, Time now,
                   const ItemVisitor& visit);
  std::size_t items_in(std::size_t shard_number) const {
    return table_.shards[shard_number].entries.get();
  }
  StoreTotals totals();

  struct Fullness {
    std::size_t live_bytes;  // By a sample, in a large cache.
    std::size_t capacity;
    std::uint64_t evictions;
  };
  Fullness fullness();
  std::size_t reusable_bytes(std::size_t enough) const {
    return table_.segments.reusable_bytes(enough);
  }
  // It rings whenever a writer needs more room.
  Doorbell& room_needed() { return room_needed_; }
  // See SegmentReview.
  bool awaits_review() const { return table_.segments.awaits_review(); }
  void review_again(std::size_t segment_number) {
    table_.segments.request_review(table_.segments.at(segment_number));
  }
  void review_all_again();
  std::size_t items_packed_with(unsigned dictionary) const {
    return table_.dictionary_uses[dictionary];
  }

  std::size_t memory_limit() const { return memory_limit_; }
  // Takes effect through maintain(). Fails if that much address space was not reserved.
  bool set_memory_limit(std::size_t limit);

  // Whether pins and uploads have lately kept others from memory, so that stalled ones must go.
  bool under_pressure(Time now) const {
    return uploads_.has_waiters() || now < pressure_until_.load();
  }

  // The rest is for saving and loading, while no other thread uses the store.

  // Visits the items, oldest first, giving their memory back as it goes. The store is then
  // unusable.
  void drain(Time now, const ItemVisitor& visit);
  std::uint64_t hash_seed() const { return table_.seed; }
  std::uint64_t highest_cas();
  // Lets an empty store take over from another, so that CAS values stay compact and keep rising.
  void succeed(std::uint64_t hash_seed, std::uint64_t highest_cas);

  // Sizes an empty store's index for as many of these items as will fit, to spare it from growing.
  void expect(std::size_t items, std::size_t item_bytes, Writer& writer, Time now) {
    resizer_.reserve(items, item_bytes, writer, now);
  }

 private:
  friend class KeyHandle;
  friend class SegmentReview;
  friend class Upload;
  friend struct StoreInspector;

  std::size_t item_memory();
  void trim_heap();
  void note_pressure(Time now) { pressure_until_ = now + std::chrono::seconds(1); }
  void evict_from_index(Writer& writer, std::uint64_t hash);

  ItemTable table_;
  Allocator allocator_;
  Resizer resizer_;
  std::atomic<std::size_t> memory_limit_;
  std::atomic<Time> pressure_until_{};
  std::atomic<std::size_t> heap_peak_ = 0;  // Since free heap was last given back to the system.
  Doorbell room_needed_;
  alignas(64) UploadQueue uploads_;
};

}  // namespace memlease
