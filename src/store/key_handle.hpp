#pragma once

#include <memory>
#include <string_view>

#include "store/upload.hpp"

namespace memlease {

// What a write puts in an item's value.
struct Content {
  enum class Join { kReplace, kAppend, kPrepend };

  Value value() const { return upload != nullptr ? upload->value() : Value(bytes); }

  std::string_view bytes;    // At most Geometry::max_inline_value of them,
  Upload* upload = nullptr;  // or else a complete upload.
  Join join = Join::kReplace;
  bool packed = false;
};

// One key, with its shard locked for as long as this lives.
class KeyHandle {
 public:
  enum class Lapse { kNone, kExpired, kFlushed };

  // Looks the key up, and removes its item if that is gone. `hint` is the key's home as it was
  // worked out without the lock.
  [[gnu::always_inline]] KeyHandle(Store& store, Writer& writer, std::string_view key,
                                   std::uint64_t hash, Time now,
                                   const Index::Home* hint = nullptr) HOLDS_FOR_LIFE
      : table_(store.table_),
        writer_(writer),
        shard_(table_.shard_of(hash)),
        key_(key),
        hash_(hash),
        now_(now) {
    shard_.lock.lock();
    floor_ = table_.prefixes.floor();
    home_ =
        hint != nullptr && table_.index.is_current(*hint, hash) ? *hint : table_.index.home(hash);
    slot_ = table_.find(key, home_);
    if (!slot_) return;
    item_ = &table_.item_at(slot_.ref());
    if (table_.gone(shard_, *item_, now)) [[unlikely]] {
      lapse_ = remove_lapsed(table_, writer, shard_, slot_, now);
      item_ = nullptr;
    }
  }
  [[gnu::always_inline]] ~KeyHandle() HOLDS_FOR_LIFE { shard_.lock.unlock(); }
  KeyHandle(const KeyHandle&) = delete;
  KeyHandle& operator=(const KeyHandle&) = delete;

  // Null if there is none. It may be of any kind.
  Item* item() const { return item_; }
  Lapse lapse() const { return lapse_; }
  std::uint64_t cas() const { return table_.cas_of(*item_, hash_); }
  // A CAS that no item will ever have.
  std::uint64_t unused_cas() {
    shard_.lock.assert_held();
    return table_.cas_for(++shard_.sequence, hash_);
  }

  // Writes the item. If that needs room it changes nothing and fails: unlock, call
  // Store::make_room, and start again. A join needs an item.
  [[nodiscard]] bool store(const Attributes& attributes, const Content& content);

  // The same for the item's own value in another form, packed or not. No client can tell.
  [[nodiscard]] bool recode(const Content& content);
  // If the item is packed, this fails as a write does, and the writer lacks its unpacked value.
  [[nodiscard]] bool require_unpacked() {
    if (item_->packed()) writer_.lack = {Writer::Lack::kUnpackedValue};
    return !item_->packed();
  }

  void note_read() { table_.note_read(*item_, now_); }
  void set_expires(Time time);
  void set_kind(ItemKind kind);
  void remove();

 private:
  // It takes no KeyHandle, so that a plain read can keep all of that in registers.
  static Lapse remove_lapsed(ItemTable& table, Writer& writer, Shard& shard, Index::Slot slot,
                             Time now) REQUIRES(shard.lock);
  bool could_have_issued(std::uint64_t cas) const REQUIRES(shard_.lock);
  bool store_as(const Attributes& attributes, std::uint64_t sequence, const Content& content)
      REQUIRES(shard_.lock);
  bool store_inline(const Attributes& attributes, std::uint64_t sequence, const Content& content,
                    std::string_view old) REQUIRES(shard_.lock);
  bool store_chunked(const Attributes& attributes, std::uint64_t sequence, const Content& content,
                     const Value& old) REQUIRES(shard_.lock);
  std::unique_ptr<Blob> detach_old(bool keep_blob) REQUIRES(shard_.lock);
  void link(Item& item, unsigned heat, Segment& segment) REQUIRES(shard_.lock);

  ItemTable& table_;
  Writer& writer_;
  Shard& shard_;
  const std::string_view key_;
  const std::uint64_t hash_;
  const Time now_;
  PrefixDeletes::Sequence floor_;
  Index::Home home_;
  Index::Slot slot_;
  Item* item_ = nullptr;
  Lapse lapse_ = Lapse::kNone;
};

}  // namespace memlease
