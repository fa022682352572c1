#include "store/key_handle.hpp"

namespace memlease {

KeyHandle::Lapse KeyHandle::remove_lapsed(ItemTable& table, Writer& writer, Shard& shard,
                                          Index::Slot slot, Time now) {
  const Item& item = table.item_at(slot.ref());
  const bool expired = item.expired(now) && !ItemTable::flushed(shard, item);
  writer.note_reclaimed(item.fetched());
  table.note_holes(item, writer.holes);
  table.remove(shard, slot);
  return expired ? Lapse::kExpired : Lapse::kFlushed;
}

void KeyHandle::remove() {
  shard_.lock.assert_held();
  if (item_ == nullptr) return;
  table_.note_holes(*item_, writer_.holes);
  item_ = nullptr;
  table_.remove(shard_, slot_);
}

void KeyHandle::set_expires(Time time) {
  item_->set_expires(std::min(time, item_->cap()));
  table_.segments.sweep_by(table_.segment_of(item_), item_->expires());
}

void KeyHandle::set_kind(ItemKind kind) {
  shard_.lock.assert_held();
  ItemTable::uncount(shard_, *item_);
  item_->set_kind(kind);
  ItemTable::count(shard_, *item_);
}

// A given CAS that this shard could have issued, as after a restart, needs no field of its own.
bool KeyHandle::could_have_issued(std::uint64_t cas) const {
  const std::uint64_t sequence = cas >> table_.geometry.shard_bits;
  return sequence > std::max(shard_.flushed_through, floor_) && sequence <= shard_.sequence &&
         table_.cas_for(sequence, hash_) == cas;
}

bool KeyHandle::store(const Attributes& attributes, const Content& content) {
  shard_.lock.assert_held();
  if (attributes.cas && could_have_issued(*attributes.cas)) [[unlikely]] {
    Attributes compact = attributes;
    compact.cas.reset();
    return store_as(compact, *attributes.cas >> table_.geometry.shard_bits, content);
  }
  return store_as(attributes, std::max(shard_.sequence, floor_) + 1, content);
}

bool KeyHandle::recode(const Content& content) {
  shard_.lock.assert_held();
  const Item::Use use = item_->use();
  const Attributes attributes{item_->flags(),   item_->expires(), item_->cap(),
                              item_->own_cas(), item_->kind(),    item_->refresh_taken()};
  if (!store_as(attributes, item_->sequence(), content)) return false;
  item_->set_use(use);
  return true;
}

[[gnu::flatten]] bool KeyHandle::store_as(const Attributes& attributes, std::uint64_t sequence,
                                          const Content& content) {
  if (!table_.prefixes.claim(sequence, floor_)) [[unlikely]] {
    writer_.lack = {Writer::Lack::kFreshStart};
    return false;
  }
  if (item_ == nullptr) {
    slot_ = table_.index.vacancy(hash_, home_);
    if (!slot_) [[unlikely]] {
      writer_.lack = {Writer::Lack::kIndexSlot};
      return false;
    }
  }
  if (content.join != Content::Join::kReplace && !require_unpacked()) return false;
  const Value old = content.join == Content::Join::kReplace ? Value() : item_->value();
  const bool fits_inline = content.upload == nullptr && old.extents.empty() &&
                           old.size + content.bytes.size() <= table_.geometry.max_inline_value;
  if (!(fits_inline ? store_inline(attributes, sequence, content, old.bytes)
                    : store_chunked(attributes, sequence, content, old))) {
    return false;
  }
  shard_.sequence = std::max(shard_.sequence, sequence);
  return true;
}

bool KeyHandle::store_inline(const Attributes& attributes, std::uint64_t sequence,
                             const Content& content, std::string_view old) {
  const bool prepends = content.join == Content::Join::kPrepend;
  const std::string_view front = prepends ? content.bytes : old;
  const std::string_view back = prepends ? old : content.bytes;
  const std::size_t value_size = front.size() + back.size();
  const std::size_t offset = Item::value_offset(key_.size(), attributes, sequence);
  const std::size_t size = offset + value_size;
  const bool capped = attributes.cap != kNever;
  // The back goes first: in place, it may be the old value, lying where the front belongs.
  const auto fill = [&](Item& item) {
    put_bytes(item.bytes() + offset + front.size(), back);
    if (front.data() != item.bytes() + offset) put_bytes(item.bytes() + offset, front);
    item.fill(attributes, sequence, value_size, now_);
  };

  // A value that is growing gets room to grow in, so that most appends copy only what they add.
  const std::size_t slack = std::min(Item::kMaxPadding, size / 4);
  if (item_ != nullptr && !item_->chunked() && !item_->packed() && !content.packed &&
      item_->capped() == capped && size <= item_->size() && item_->size() <= size + slack &&
      (old.empty() || item_->value_offset() == offset)) {
    if (item_->kind() != attributes.kind) set_kind(attributes.kind);
    const Time planned_expiry = item_->expires();
    fill(*item_);
    eviction::note_overwritten_in_place(*item_);
    if (item_->expires() < planned_expiry) {
      table_.segments.sweep_by(table_.segment_of(item_), item_->expires());
    }
    return true;
  }

  const bool growing = !old.empty() && !content.bytes.empty();
  const Writer::Space space = writer_.take(std::min(size + (growing ? slack : 0), Item::kMaxSize));
  if (!space) return false;
  Item& item = Item::create(space.at, space.size, key_, false, content.packed, capped);
  fill(item);
  const unsigned heat = item_ == nullptr ? 0 : item_->heat();
  detach_old(false);
  link(item, heat, *space.segment);
  return true;
}

[[gnu::noinline]] bool KeyHandle::store_chunked(const Attributes& attributes,
                                                std::uint64_t sequence, const Content& content,
                                                const Value& old) {
  const bool prepends = content.join == Content::Join::kPrepend;
  // The new bytes share a chunk with the old value's nearest end, if that is short.
  std::string_view edge = old.bytes;
  const std::size_t merge_limit = std::min<std::size_t>(4096, table_.geometry.max_inline_value);
  if (!old.extents.empty() && !content.bytes.empty()) {
    const Extent& nearest = prepends ? old.extents.front() : old.extents.back();
    if (nearest.size + content.bytes.size() <= merge_limit) edge = nearest.bytes();
  }
  const std::size_t joint_size = edge.size() + content.bytes.size();
  const std::size_t chunk_size = joint_size == 0 ? 0 : sizeof(Chunk) + joint_size;
  const std::size_t offset = Item::value_offset(key_.size(), attributes, sequence);
  const Writer::Space space = writer_.take(chunk_size + offset + sizeof(void*));
  if (!space) return false;

  std::vector<Extent> added;
  if (content.upload != nullptr) {
    added.assign(content.upload->value().extents.begin(), content.upload->value().extents.end());
    content.upload->hand_over();
  }
  if (joint_size != 0) {
    Chunk& joint = Chunk::create(space.at, joint_size, hash_);
    put_bytes(put_bytes(joint.data(), prepends ? content.bytes : edge),
              prepends ? edge : content.bytes);
    added.insert(prepends ? added.end() : added.begin(), table_.extent_of(joint));
  }

  const unsigned heat = item_ == nullptr ? 0 : item_->heat();
  const bool keeps_blob = !old.extents.empty();
  std::unique_ptr<Blob> blob = detach_old(keeps_blob);
  if (!keeps_blob) blob = std::make_unique<Blob>();
  std::vector<Extent>& extents = blob->extents;
  if (keeps_blob && !edge.empty()) {
    const auto merged = prepends ? extents.begin() : extents.end() - 1;
    table_.destroy_record(Chunk::of(*merged), blob->counted_hot);
    extents.erase(merged);
  }
  for (const Extent& extent : added) {
    Chunk::of(extent).blob = blob.get();
    if (blob->counted_hot) table_.count_hot(Chunk::of(extent), true);
  }
  extents.insert(prepends ? extents.begin() : extents.end(), added.begin(), added.end());
  table_.charge(*blob);
  blob->size =
      old.size + (content.upload != nullptr ? content.upload->value().size : content.bytes.size());

  Item& item = Item::create(space.at + chunk_size, offset + sizeof(void*), key_, true,
                            content.packed, attributes.cap != kNever);
  item.fill(attributes, sequence, sizeof(void*), now_);
  blob->owner = &item;
  put_raw(item.bytes() + offset, blob.release());
  link(item, heat, *space.segment);
  return true;
}

// Frees the old item, if any, and leaves its slot to be pointed at the new one.
std::unique_ptr<Blob> KeyHandle::detach_old(bool keep_blob) {
  if (item_ == nullptr) {
    shard_.entries.add();
    const std::size_t shard_number = table_.geometry.shard_of(hash_);
    if (Resizer::crowded(shard_.entries.get(), table_.index.blocks(shard_number))) [[unlikely]] {
      writer_.crowded_shard = shard_number;
    }
    return nullptr;
  }
  ItemTable::uncount(shard_, *item_);
  if (!keep_blob) {
    table_.note_holes(*item_, writer_.holes);
    table_.destroy(*item_);
    return nullptr;
  }
  std::unique_ptr<Blob> blob(&item_->blob());
  table_.destroy_record(*item_, item_->heat() != 0);
  return blob;
}

void KeyHandle::link(Item& item, unsigned heat, Segment& segment) {
  item_ = &item;
  slot_.occupy(hash_, table_.ref_of(&item), item.size());
  ItemTable::count(shard_, item);
  if (item.packed()) ++table_.dictionary_uses[PackedHeader::of(item.value())->dictionary];
  eviction::note_new(item, shard_);
  table_.segments.sweep_by(segment, std::min(item.expires(), now_ + Item::kAgeingInterval));
  if (heat != 0) {
    item.set_heat(heat);
    table_.count_hot(item, true);
  }
}

}  // namespace memlease
