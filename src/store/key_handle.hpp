#pragma once

#include <mutex>
#include <string_view>

#include "store/key_leases.hpp"
#include "store/store.hpp"

namespace memlease {

class Upload;

using ShardLock = std::unique_lock<SpinLock>;

// What a write puts in an item's value.
struct Content {
  enum class Join { kReplace, kAppend, kPrepend };

  std::string_view bytes;    // At most Geometry::max_inline_value of them,
  Upload* upload = nullptr;  // or else a complete upload.
  Join join = Join::kReplace;
};

// One key, with its shard locked for as long as this lives.
class KeyHandle {
 public:
  enum class Lapse { kNone, kExpired, kFlushed };

  // Looks the key up, and removes its item if that has expired or was flushed.
  [[gnu::always_inline]] KeyHandle(Store& store, Writer& writer, std::string_view key,
                                   std::uint64_t hash, Time now)
      : store_(store),
        table_(store.table()),
        writer_(writer),
        shard_(table_.shard_of(hash)),
        key_(key),
        hash_(hash),
        now_(now),
        lock_(shard_.lock),
        home_(table_.index.home(hash)),
        slot_(table_.find(key, home_)) {
    if (!slot_) return;
    item_ = &table_.item_at(slot_.ref());
    if (ItemTable::gone(shard_, *item_, now)) [[unlikely]]
      remove_lapsed();
  }

  // Null if there is none. It may be of any kind.
  Item* item() const { return item_; }
  Lapse lapse() const { return lapse_; }
  std::uint64_t cas() const { return table_.cas_of(*item_, hash_); }
  // A CAS that no item will ever have.
  std::uint64_t unused_cas() { return table_.cas_for(++shard_.sequence, hash_); }

  // Writes the item. If that needs room it changes nothing and fails: unlock, call
  // Store::make_room, and start again. A join needs an item.
  [[nodiscard]] bool store(const Attributes& attributes, const Content& content);

  void note_read() { table_.note_read(*item_, now_); }
  void set_expires(Time time);
  void set_kind(ItemKind kind);
  void remove();

  // Whether leases() might find anything.
  bool may_have_leases() const { return shard_.leases && shard_.leases->in_use(now_); }
  KeyLeases leases() { return {store_.leases_of(shard_), key_, hash_, now_}; }
  // Null until a miss is noted in this shard.
  MissStamps* stamps() const { return shard_.stamps.get(); }
  MissStamps& make_stamps();

  // Lets the caller go on reading the item after this ends.
  ShardLock keep_lock() { return std::move(lock_); }

 private:
  void remove_lapsed();
  bool could_have_issued(std::uint64_t cas) const;
  bool store_as(const Attributes& attributes, std::uint64_t sequence, const Content& content);
  bool store_inline(const Attributes& attributes, std::uint64_t sequence, const Content& content,
                    std::string_view old);
  bool store_chunked(const Attributes& attributes, std::uint64_t sequence, const Content& content,
                     const Value& old);
  std::unique_ptr<Blob> detach_old(bool keep_blob);
  void link(Item& item, unsigned heat, Segment& segment);

  Store& store_;
  ItemTable& table_;
  Writer& writer_;
  Shard& shard_;
  const std::string_view key_;
  const std::uint64_t hash_;
  const Time now_;
  ShardLock lock_;
  const Index::Home home_;
  Index::Slot slot_;
  Item* item_ = nullptr;
  Lapse lapse_ = Lapse::kNone;
};

}  // namespace memlease
