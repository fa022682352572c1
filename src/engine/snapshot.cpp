#include "engine/snapshot.hpp"

#include <fmt/core.h>

#include <bitset>
#include <boost/endian/arithmetic.hpp>

#include "base/buffer.hpp"
#include "base/log.hpp"
#include "engine/prefetcher.hpp"

namespace memlease::snapshot {
namespace {

using U32 = boost::endian::little_uint32_t;
using U64 = boost::endian::little_uint64_t;
using I64 = boost::endian::little_int64_t;

constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kBlockTarget = 256 * 1024;
constexpr std::size_t kMaxBlock = 1024 * 1024;
constexpr std::int64_t kForEver = -1;

struct BlockHeader {
  U32 size;
  U64 checksum;  // Seeded with the block's number, so that none can go missing or move.
};

// The whole of the first block.
struct Summary {
  I64 saved_at;  // Unix microseconds. All lifetimes count from here.
  I64 flush_in;
  U64 hash_seed;
  U64 highest_cas;
  U64 items;
  U64 item_bytes;
};

enum Type : std::uint8_t {
  kItem = 1,
  kLargeItem = 2,
  kPiece = 3,
  kHoldOff = 4,
  kEnd = 5,
  kHashedHoldOff = 6,
  kDictionary = 7
};
enum Mark : std::uint8_t { kWasRead = 1, kRefreshTaken = 2, kPacked = 4, kCurrent = 8 };

// Followed by the key and, for an item or a piece, by `size` bytes.
struct RecordHeader {
  std::uint8_t type;
  std::uint8_t key_size;
  std::uint8_t kind;
  std::uint8_t marks;
  U32 flags;
  U32 size;
  U64 cas;
  I64 lifetime;
};

class BlockWriter {
 public:
  explicit BlockWriter(const Sink& sink) : sink_(sink) {}

  template <typename Header>
  void add(const Header& header, std::string_view key = {}, std::string_view data = {}) {
    char* at = block_.prepare(sizeof header + key.size() + data.size());
    block_.commit(put_bytes(put_bytes(put_raw(at, header), key), data));
    if (block_.size() >= kBlockTarget) end_block();
  }
  void end_block() {
    if (block_.empty()) return;
    const BlockHeader header{static_cast<std::uint32_t>(block_.size()),
                             hash_bytes(block_.bytes(), blocks_++)};
    sink_({reinterpret_cast<const char*>(&header), sizeof header});
    sink_(block_.bytes());
    block_.clear();
  }

 private:
  const Sink& sink_;
  Buffer block_;
  std::uint64_t blocks_ = 0;
};

class Loader {
 public:
  Loader(Executor& executor, const Source& source) : executor_(executor), source_(source) {}

  std::uint64_t run(Duration max_age) {
    read_summary(max_age);
    while (!ended_) {
      for (std::string_view block = read_block(); !block.empty();) restore_some(block);
    }
    if (lost_hold_offs_) log::warning("the saved cache has hold-offs that could not be kept");
    return items_;
  }

 private:
  template <typename T>
  T read() {
    T value;
    if (!source_({reinterpret_cast<char*>(&value), sizeof value}))
      throw Rejected("it is cut short");
    return value;
  }

  std::string_view read_block() {
    const auto header = read<BlockHeader>();
    if (header.size > kMaxBlock) throw Rejected("it is damaged: a block is too large");
    const std::span<char> block(block_.prepare(header.size), header.size);
    if (!source_(block)) throw Rejected("it is cut short");
    const std::string_view bytes(block.data(), block.size());
    if (hash_bytes(bytes, blocks_++) != header.checksum) {
      throw Rejected("it is damaged: a checksum does not match");
    }
    return bytes;
  }

  static std::string_view take(std::string_view& block, std::size_t size) {
    if (size > block.size()) throw Rejected("it is damaged: a record is cut short");
    const std::string_view taken = block.substr(0, size);
    block.remove_prefix(size);
    return taken;
  }

  Time time_after(std::int64_t lifetime) const {
    constexpr std::int64_t kLongest = std::int64_t{1} << 60;
    return lifetime == kForEver
               ? kNever
               : saved_at_ + Duration(std::clamp<std::int64_t>(lifetime, 0, kLongest));
  }

  void read_summary(Duration max_age) {
    const auto magic = read<std::array<char, kMagic.size()>>();
    if (std::string_view(magic.data(), magic.size()) != kMagic) throw Rejected("it is not ours");
    if (const std::uint32_t version = read<U32>(); version == 0 || version > kVersion) {
      throw Rejected(fmt::format("its format version is {}, and this release reads up to {}",
                                 version, kVersion));
    }
    std::string_view block = read_block();
    const auto summary = memlease::load<Summary>(take(block, sizeof(Summary)).data());

    Cache& cache = executor_.cache();
    executor_.begin();
    const Duration age =
        cache.clock.unix_now() - Duration(std::max<std::int64_t>(summary.saved_at, 0));
    if (age < Duration::zero()) throw Rejected("it is dated in the future");
    if (age > max_age) {
      throw Rejected(
          fmt::format("it is {:.1f} s old, past --restore-within, and deletes may have been missed",
                      fractional_seconds(age)));
    }
    if (summary.highest_cas >> 62 != 0) throw Rejected("it is damaged: its CAS is out of range");
    saved_at_ = executor_.now() - age;
    const Time flush_at = time_after(summary.flush_in);
    flushed_ = flush_at <= executor_.now();
    cache.store.succeed(summary.hash_seed, summary.highest_cas);
    if (flushed_) return;
    cache.store.expect(summary.items, summary.item_bytes, executor_.writer(), executor_.now());
    if (flush_at != kNever) cache.flush_at(flush_at, executor_.now());
  }

  // Takes a batch of records at a time, so that their cache misses overlap.
  void restore_some(std::string_view& block) {
    constexpr std::size_t kBatch = 128;
    commands_.clear();
    headers_.clear();
    while (!block.empty() && commands_.size() < kBatch) {
      const auto& header = headers_.emplace_back(
          memlease::load<RecordHeader>(take(block, sizeof(RecordHeader)).data()));
      Command& command = commands_.emplace_back();
      command.op = Op::kPut;
      command.key = take(block, header.key_size);
      if (header.type == kItem || header.type == kPiece || header.type == kDictionary)
        command.value = take(block, header.size);
    }
    prefetcher_.clear();
    prefetcher_.add(commands_);
    for (std::size_t i = 0; i < commands_.size(); ++i) {
      prefetcher_.reach(i);
      restore(headers_[i], commands_[i]);
    }
  }

  void restore(const RecordHeader& header, const Command& command) {
    const bool is_item = header.type == kItem || header.type == kLargeItem;
    const bool bad_item = command.key.empty() || header.kind > static_cast<int>(ItemKind::kInvalid);
    if (ended_ || (header.type == kPiece) != (large_missing_ != 0) || (is_item && bad_item) ||
        command.key.size() > kMaxKeySize) {
      throw Rejected("it is damaged: a record is out of place");
    }
    items_ += is_item && !flushed_ ? 1 : 0;
    switch (header.type) {
      case kItem:
        if (wanted(header)) store(header, command, nullptr);
        return;
      case kLargeItem:
        return begin_large(header, command);
      case kPiece:
        return add_piece(command.value);
      case kHoldOff:
        // With no key, it stands for hold-offs whose keys were lost. It must not refuse all others.
        lost_hold_offs_ = lost_hold_offs_ || command.key.empty();
        if (!command.key.empty()) hold_off(command.hash, header);
        return;
      case kHashedHoldOff:
        return hold_off(header.cas, header);
      case kDictionary:
        return add_dictionary(header, command.value);
      case kEnd:
        ended_ = true;
        return;
      default:
        throw Rejected("it is damaged: a record is of no known type");
    }
  }

  void hold_off(std::uint64_t hash, const RecordHeader& header) {
    const Time until = time_after(std::max<std::int64_t>(header.lifetime, 0));
    if (until <= executor_.now()) return;
    LeaseTable& table = executor_.cache().leases.table_for(hash);
    if (!table.restore_hold_off(hash, until, executor_.now())) lost_hold_offs_ = true;
  }

  void add_dictionary(const RecordHeader& header, std::string_view bytes) {
    Cache& cache = executor_.cache();
    Dictionaries& dictionaries = cache.packing.dictionaries;
    if (flushed_) return;
    const unsigned number = header.kind;
    const bool fits = number != Dictionaries::kNone && number < Dictionaries::kEnd &&
                      dictionaries.at(number) == nullptr && bytes.size() <= Dictionary::kMaxSize;
    auto dictionary = fits ? Dictionary::load(std::string(bytes), cache.store.heap()) : nullptr;
    if (!dictionary) throw Rejected("it is damaged: a dictionary cannot be used");
    dictionaries.add(number, std::move(dictionary), dictionaries.generation());
    if ((header.marks & kCurrent) != 0) dictionaries.make_current(number);
  }

  // Whether a packed value has its dictionary, and a size that this server allows.
  bool can_serve(const RecordHeader& header, const Value& packed) const {
    const Cache& cache = executor_.cache();
    const std::optional<PackedHeader> own = PackedHeader::of(packed);
    return own && own->value_size > packed.size &&
           (own->dictionary == Dictionaries::kNone ||
            cache.packing.dictionaries.at(own->dictionary) != nullptr) &&
           !cache.options.too_large(header.key_size, own->value_size, header.flags);
  }

  bool wanted(const RecordHeader& header) const {
    return !flushed_ && time_after(header.lifetime) > executor_.now() &&
           !executor_.cache().options.too_large(header.key_size, header.size, header.flags);
  }

  void store(const RecordHeader& header, const Command& command, Upload* upload) {
    Workspace& work = executor_.workspace();
    Attributes attributes = work.new_attributes(command, time_after(header.lifetime));
    attributes.flags = header.flags;
    attributes.cas = header.cas;
    attributes.kind = static_cast<ItemKind>(header.kind);
    attributes.refresh_taken = (header.marks & kRefreshTaken) != 0;
    if (attributes.cap != kNever) attributes.cap = std::min(attributes.cap, attributes.expires);
    // If there is no room, it is left out.
    work.with_content(command, upload, [&](KeyHandle& key, Content content) {
      content.packed = (header.marks & kPacked) != 0;
      if (content.packed && !can_serve(header, content.value())) return Attempt::kFinished;
      if (!key.store(attributes, content)) return Attempt::kNeedsRoom;
      if ((header.marks & kWasRead) != 0) key.note_read();
      return Attempt::kFinished;
    });
  }

  void begin_large(const RecordHeader& header, const Command& command) {
    if (header.size == 0) throw Rejected("it is damaged: a large item is empty");
    large_header_ = header;
    large_key_ = command.key;
    large_missing_ = header.size;
    if (wanted(header)) {
      large_.emplace(executor_.cache().store, executor_.writer(), command.hash, large_missing_);
    }
  }

  void add_piece(std::string_view piece) {
    if (piece.size() > large_missing_) throw Rejected("it is damaged: a value is too long");
    large_missing_ -= piece.size();
    if (large_ && large_->write(piece, executor_.now()) != Room::kMade) large_.reset();
    if (!large_ || large_missing_ != 0) return;
    const Command command{.key = large_key_, .hash = executor_.cache().store.hash(large_key_)};
    store(large_header_, command, &*large_);
    large_.reset();
  }

  Executor& executor_;
  const Source& source_;
  Prefetcher prefetcher_{executor_.cache().store};
  Buffer block_;
  std::uint64_t blocks_ = 0;
  Time saved_at_{};
  std::uint64_t items_ = 0;
  bool flushed_ = false;  // A delayed flush_all has come since. The hold-offs outlast it.
  bool ended_ = false;
  bool lost_hold_offs_ = false;
  std::vector<Command> commands_;
  std::vector<RecordHeader> headers_;

  RecordHeader large_header_{};
  std::string large_key_;
  std::size_t large_missing_ = 0;
  std::optional<Upload> large_;  // Empty if the item is being skipped.
};

}  // namespace

std::uint64_t save(Executor& executor, const Sink& sink) {
  Cache& cache = executor.cache();
  const Duration saved_at = cache.clock.unix_now();  // Read first, so that no lifetime gains.
  executor.begin();
  const Time now = executor.now();
  const auto lifetime = [&](Time end) { return end == kNever ? kForEver : (end - now).count(); };

  const U32 version = kVersion;
  sink(kMagic);
  sink({reinterpret_cast<const char*>(&version), sizeof version});
  BlockWriter writer(sink);
  const StoreTotals totals = cache.store.totals();
  writer.add(Summary{saved_at.count(), lifetime(cache.pending_flush()), cache.store.hash_seed(),
                     cache.store.highest_cas(), totals.items, totals.bytes});
  writer.end_block();

  cache.leases.visit_hold_offs(now, [&](std::uint64_t hash, Time until) {
    writer.add(RecordHeader{.type = kHashedHoldOff, .cas = hash, .lifetime = lifetime(until)});
  });
  // Each goes before the first item that needs it.
  const Dictionaries& dictionaries = cache.packing.dictionaries;
  std::bitset<Dictionaries::kEnd> saved;
  const auto save_dictionary = [&](unsigned number) {
    if (number == Dictionaries::kNone || saved[number]) return;
    saved[number] = true;
    const std::string_view bytes = dictionaries.at(number)->bytes();
    writer.add(RecordHeader{.type = kDictionary,
                            .kind = static_cast<std::uint8_t>(number),
                            .marks = static_cast<std::uint8_t>(
                                number == dictionaries.current() ? kCurrent : 0),
                            .size = static_cast<std::uint32_t>(bytes.size())},
               {}, bytes);
  };
  std::uint64_t items = 0;
  cache.store.drain(now, [&](const Item& item, std::uint64_t cas) {
    if (item.kind() == ItemKind::kDeleted) return;
    const Value value = item.value();
    if (item.packed()) save_dictionary(PackedHeader::of(value)->dictionary);
    writer.add(RecordHeader{.type = value.extents.empty() ? kItem : kLargeItem,
                            .key_size = static_cast<std::uint8_t>(item.key().size()),
                            .kind = static_cast<std::uint8_t>(item.kind()),
                            .marks = static_cast<std::uint8_t>(
                                (item.heat() != 0 ? kWasRead : 0) | (item.packed() ? kPacked : 0) |
                                (item.refresh_taken() ? kRefreshTaken : 0)),
                            .flags = item.flags(),
                            .size = static_cast<std::uint32_t>(value.size),
                            .cas = cas,
                            .lifetime = lifetime(item.expires())},
               item.key(), value.bytes);
    for (const Extent& extent : value.extents) {
      writer.add(RecordHeader{.type = kPiece, .size = extent.size}, {}, extent.bytes());
    }
    ++items;
  });
  writer.add(RecordHeader{.type = kEnd});
  writer.end_block();
  return items;
}

std::uint64_t load(Executor& executor, const Source& source, Duration max_age) {
  try {
    return Loader(executor, source).run(max_age);
  } catch (...) {
    // Nobody asked for a flush, so a warm-up goes on.
    executor.cache().packing.dictionaries.doom_all();
    executor.cache().store.flush(executor.now());
    throw;
  }
}

}  // namespace memlease::snapshot
