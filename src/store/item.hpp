#pragma once

#include <algorithm>
#include <atomic>
#include <cassert>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/clock.hpp"
#include "base/value.hpp"
#include "command/command.hpp"
#include "store/packed_header.hpp"

// The records in a segment, packed without alignment. A record's size, key, shape and dead bit may
// be read by whoever has claimed its segment; all else needs the lock of its key's shard.
namespace memlease {

class Item;

// Where the pieces of a large value are.
struct Blob {
  Item* owner = nullptr;
  std::size_t size = 0;
  bool counted_hot = false;
  std::uint32_t charged_bytes = 0;  // The heap that this takes.
  std::vector<Extent> extents;
};

enum class ItemKind : std::uint8_t {
  kNormal,
  kPlaceholder,  // Made by `mg N`.
  kInvalid,      // Marked by `md I`.
  kDeleted,      // Kept by --stale-for.
};

// All that an item holds beside its key and value.
struct Attributes {
  std::uint32_t flags = 0;
  Time expires = kNever;
  Time cap = kNever;                 // The latest that `expires` may ever be.
  std::optional<std::uint64_t> cas;  // Without it, the store picks a new one.
  ItemKind kind = ItemKind::kNormal;
  bool refresh_taken = false;
};

// What items and chunks begin with.
class [[gnu::packed, gnu::may_alias]] Record {
 public:
  bool is_chunk() const { return key_size_ == 0; }
  bool dead() const { return (state() & kDead) != 0; }
  void mark_dead() { set_state(kDead, kDead); }
  inline std::size_t size() const;
  char* bytes() { return reinterpret_cast<char*>(this); }
  const char* bytes() const { return reinterpret_cast<const char*>(this); }

 protected:
  static constexpr unsigned kDead = 1U << 7;
  static constexpr unsigned kSizeMask = (1U << 14) - 1;

  unsigned state() const { return __atomic_load_n(&state_, __ATOMIC_ACQUIRE); }
  void set_state(unsigned mask, unsigned bits) {
    assert((bits & ~mask) == 0);
    const auto changed = static_cast<std::uint8_t>((state() & ~mask) | bits);
    __atomic_store_n(&state_, changed, __ATOMIC_RELEASE);
  }

  std::uint16_t shape_;
  std::uint8_t key_size_;
  std::uint8_t state_;
};

// A piece of a large value, which follows this header.
class [[gnu::packed, gnu::may_alias]] Chunk : public Record {
 public:
  static Chunk& create(char* at, std::size_t data_size, std::uint64_t hash) {
    Chunk& chunk = begin(at, sizeof(Chunk) + data_size, 0);
    chunk.hash = hash;
    chunk.blob = nullptr;
    return chunk;
  }
  // Covers a gap, which is never smaller than an item.
  static void create_filler(char* at, std::size_t size) { begin(at, size, kDead); }
  static Chunk& of(const Extent& extent) { return reinterpret_cast<Chunk*>(extent.data)[-1]; }

  char* data() { return bytes() + sizeof(Chunk); }

  std::uint32_t total_size;
  std::uint64_t hash;  // Of the owner's key.
  Blob* blob;          // Null while the value is still arriving.

 private:
  static Chunk& begin(char* at, std::size_t size, std::uint8_t state) {
    auto& chunk = *reinterpret_cast<Chunk*>(at);
    chunk.key_size_ = 0;
    chunk.state_ = state;
    chunk.total_size = static_cast<std::uint32_t>(size);
    return chunk;
  }
};

// A 15-byte header, the key, the optional fields in use, the value or a Blob pointer, and padding.
class [[gnu::packed, gnu::may_alias]] Item : public Record {
 public:
  static constexpr std::size_t kMaxSize = kSizeMask;
  static constexpr std::size_t kMaxOverhead = 15 + kMaxKeySize + 24;
  static constexpr std::size_t kMaxPadding = 255;
  static constexpr unsigned kMaxHeat = 3;
  // Lifetimes are rounded down to this.
  static constexpr Duration kTick = std::chrono::milliseconds(40);
  // age_access() must run this often, or the last access wraps.
  static constexpr Duration kAgeingInterval = std::chrono::hours(2);

  // The bytes that come before the value.
  static std::size_t value_offset(std::size_t key_size, const Attributes& attributes,
                                  std::uint64_t sequence) {
    return sizeof(Item) + key_size + fields_size(layout_for(attributes, sequence)) +
           (attributes.cap == kNever ? 0 : sizeof(Time));
  }

  // Starts a record. fill() completes it.
  static Item& create(char* at, std::size_t size, std::string_view key, bool chunked, bool packed,
                      bool capped) {
    assert(size <= kMaxSize && !key.empty() && key.size() <= kMaxKeySize);
    auto& item = *reinterpret_cast<Item*>(at);
    item.shape_ =
        static_cast<std::uint16_t>(size | (chunked ? kChunked : 0) | (packed ? kPacked : 0));
    item.access_ = capped ? kCapped : 0;
    item.key_size_ = static_cast<std::uint8_t>(key.size());
    item.state_ = 0;
    put_bytes(at + sizeof(Item), key);
    return item;
  }

  // Writes all but the key, the heat and the value, which will be `value_size` bytes.
  void fill(const Attributes& attributes, std::uint64_t sequence, std::size_t value_size,
            Time now) {
    layout_ = static_cast<std::uint8_t>(layout_for(attributes, sequence));
    sequence_ = static_cast<std::uint32_t>(sequence);
    char* at = bytes() + sizeof(Item) + key_size_;
    if (has(kHasFlags)) at = put_raw(at, attributes.flags);
    if (has(kWideSequence)) at = put_raw(at, static_cast<std::uint32_t>(sequence >> 32));
    if (has(kOwnCas)) at = put_raw(at, *attributes.cas);
    if (capped()) at = put_raw(at, attributes.cap);
    if (const std::size_t padding = size() - static_cast<std::size_t>(at - bytes()) - value_size) {
      assert(padding <= kMaxPadding);
      layout_ |= kPadded;
      bytes()[size() - 1] = static_cast<char>(padding);
    }
    set_expires(std::min(attributes.expires, attributes.cap));
    set_access(exact_access(now));
    set_state(
        kKindMask | kRefreshTaken | kFetched,
        static_cast<unsigned>(attributes.kind) | (attributes.refresh_taken ? kRefreshTaken : 0));
  }

  std::size_t size() const { return shape_ & kSizeMask; }
  std::string_view key() const { return {bytes() + sizeof(Item), key_size_}; }
  bool chunked() const { return (shape_ & kChunked) != 0; }
  bool packed() const { return (shape_ & kPacked) != 0; }
  bool capped() const { return (access_ & kCapped) != 0; }
  std::size_t value_offset() const {
    return field_offset(kAllFields) + (capped() ? sizeof(Time) : 0);
  }
  Blob& blob() const { return *load<Blob*>(bytes() + value_offset()); }

  // As it is stored, and so perhaps packed.
  Value value() const {
    if (!chunked() && !capped() && (layout_ & ~kExpiryHighMask) == 0) [[likely]] {
      return Value({bytes() + sizeof(Item) + key_size_, bytes() + size()});
    }
    if (chunked()) return {blob().extents, blob().size};
    const std::size_t padding = has(kPadded) ? load<std::uint8_t>(bytes() + size() - 1) : 0;
    return Value({bytes() + value_offset(), bytes() + size() - padding});
  }
  // As clients see it.
  std::size_t value_size() const {
    return packed() ? PackedHeader::of(value())->value_size : value().size;
  }
  std::size_t listed_size() const { return value_offset() + value_size(); }
  // The item memory that this takes, near enough.
  std::size_t footprint() const { return size() + (chunked() ? blob().size : 0); }

  std::uint32_t flags() const { return has(kHasFlags) ? field<std::uint32_t>(0) : 0; }
  // Counts the writes to its shard.
  std::uint64_t sequence() const {
    const std::uint64_t high = has(kWideSequence) ? field<std::uint32_t>(kHasFlags) : 0;
    return high << 32 | sequence_;
  }
  std::optional<std::uint64_t> own_cas() const {
    if (!has(kOwnCas)) return std::nullopt;
    return field<std::uint64_t>(kHasFlags | kWideSequence);
  }
  Time cap() const { return capped() ? field<Time>(kAllFields) : kNever; }

  bool expired(Time now) const { return expiry_ticks() * kTick <= now; }
  Time expires() const { return expiry_ticks() == kNoExpiry ? kNever : expiry_ticks() * kTick; }
  void set_expires(Time time) {
    const std::int64_t ticks =
        time == kNever ? kNoExpiry : std::clamp<std::int64_t>(time / kTick, 0, kNoExpiry - 1);
    expiry_ = static_cast<std::uint32_t>(ticks);
    layout_ = static_cast<std::uint8_t>((layout_ & ~kExpiryHighMask) | (ticks >> 32));
  }

  ItemKind kind() const { return static_cast<ItemKind>(state() & kKindMask); }
  void set_kind(ItemKind kind) { set_state(kKindMask, static_cast<unsigned>(kind)); }
  bool refresh_taken() const { return (state() & kRefreshTaken) != 0; }
  void take_refresh() { set_state(kRefreshTaken, kRefreshTaken); }
  bool fetched() const { return (state() & kFetched) != 0; }

  // These two are for the eviction policy.
  unsigned heat() const { return (state() & kHeatMask) / kHeatUnit; }
  void set_heat(unsigned heat) { set_state(kHeatMask, heat * kHeatUnit); }
  bool reprieved() const { return (state() & kReprieved) != 0; }
  void set_reprieved(bool on) { set_state(kReprieved, on ? kReprieved : 0); }

  // Writes only what changes, so that readers of a hot item can share its cache line.
  void note_read(unsigned new_heat, Time now) {
    if (heat() != new_heat || !fetched()) {
      set_state(kHeatMask | kFetched, new_heat * kHeatUnit | kFetched);
    }
    if ((access_ & ~kCapped) != exact_access(now)) set_access(exact_access(now));
  }
  // For a new record of the same item.
  struct Use {
    std::uint16_t access;
    bool fetched;
  };
  Use use() const { return {access_, fetched()}; }
  void set_use(Use use) {
    set_access(use.access & ~kCapped);
    set_state(kFetched, use.fetched ? kFetched : 0);
  }

  // Exact for two hours at least, then to the nearest 17 minutes.
  std::int64_t seconds_idle(Time now) const {
    const std::int64_t unit = (access_ & kCoarse) != 0 ? kCoarseSeconds : 1;
    // A thread whose clock reading is older than the last access sees a wrapped difference.
    const std::int64_t units = (whole_seconds(now) / unit - access_) & kTimeMask;
    return units > kTimeMask - 4 ? 0 : units * unit;
  }
  void age_access(Time now) {
    constexpr std::int64_t kExactFor = 7200;
    if ((access_ & kCoarse) != 0 || seconds_idle(now) < kExactFor) return;
    const std::int64_t then = whole_seconds(now) - seconds_idle(now);
    set_access(kCoarse | (then / kCoarseSeconds & kTimeMask));
  }

 private:
  // In shape_, which never changes.
  static constexpr unsigned kChunked = 1U << 14;
  static constexpr unsigned kPacked = 1U << 15;
  // In state_.
  static constexpr unsigned kKindMask = 3;
  static constexpr unsigned kRefreshTaken = 1U << 2;
  static constexpr unsigned kFetched = 1U << 3;
  static constexpr unsigned kHeatUnit = 1U << 4;
  static constexpr unsigned kHeatMask = kMaxHeat * kHeatUnit;
  static constexpr unsigned kReprieved = 1U << 6;
  // In layout_.
  static constexpr unsigned kExpiryHighMask = 15;
  static constexpr unsigned kPadded = 1U << 4;  // The last byte counts the padding.
  static constexpr unsigned kHasFlags = 1U << 5;
  static constexpr unsigned kWideSequence = 1U << 6;
  static constexpr unsigned kOwnCas = 1U << 7;
  static constexpr unsigned kAllFields = kHasFlags | kWideSequence | kOwnCas;
  // In access_.
  static constexpr std::int64_t kTimeMask = (1 << 14) - 1;
  static constexpr std::int64_t kCapped = 1 << 14;  // It never changes.
  static constexpr std::int64_t kCoarse = 1 << 15;
  static constexpr std::int64_t kCoarseSeconds = 1024;

  static constexpr std::int64_t kNoExpiry = (std::int64_t{1} << 36) - 1;  // 87 years of ticks.

  static unsigned layout_for(const Attributes& attributes, std::uint64_t sequence) {
    return (attributes.flags != 0 ? kHasFlags : 0) | (sequence >> 32 != 0 ? kWideSequence : 0) |
           (attributes.cas ? kOwnCas : 0);
  }
  static std::size_t fields_size(unsigned layout) {
    return ((layout & kHasFlags) != 0 ? 4 : 0) + ((layout & kWideSequence) != 0 ? 4 : 0) +
           ((layout & kOwnCas) != 0 ? 8 : 0);
  }
  static std::uint16_t exact_access(Time now) {
    return static_cast<std::uint16_t>(static_cast<std::uint64_t>(now.count()) / 1'000'000 &
                                      kTimeMask);
  }
  void set_access(std::int64_t access) {
    access_ = static_cast<std::uint16_t>((access_ & kCapped) | access);
  }

  bool has(unsigned bit) const { return (layout_ & bit) != 0; }
  std::size_t field_offset(unsigned earlier_fields) const {
    return sizeof(Item) + key_size_ + fields_size(layout_ & earlier_fields);
  }
  template <typename T>
  T field(unsigned earlier_fields) const {
    return load<T>(bytes() + field_offset(earlier_fields));
  }
  std::int64_t expiry_ticks() const {
    return static_cast<std::int64_t>(layout_ & kExpiryHighMask) << 32 | expiry_;
  }

  std::uint32_t sequence_;
  std::uint32_t expiry_;
  std::uint16_t access_;
  std::uint8_t layout_;
};

static_assert(sizeof(Item) == 15 && sizeof(Chunk) == 24);

std::size_t Record::size() const {
  return is_chunk() ? static_cast<const Chunk*>(this)->total_size : shape_ & kSizeMask;
}

}  // namespace memlease
