#pragma once

#include <optional>
#include <span>

#include "engine/cache.hpp"
#include "engine/client.hpp"
#include "store/upload.hpp"

namespace memlease {

// A value from the warm peer.
struct Fetched {
  std::string_view value;
  std::uint32_t flags = 0;
  Time expires = kNever;
};

// Runs commands on the cache, for one thread. Every cache rule lives here, whatever the protocol.
class alignas(64) Executor {
 public:
  Executor(Cache& cache, std::size_t thread);

  Cache& cache() { return cache_; }
  ThreadStats& stats() { return stats_; }
  Writer& writer() { return writer_; }
  Time now() const { return now_; }

  // Reads the clock. Call it after receiving input, and before running it.
  void begin() {
    now_ = cache_.clock.now();
    cache_.flush_if_due(now_);
    observed_ = cache_.prefix_stats.enabled() || cache_.watchers.wanted(~0U);
    plain_reads_ = !observed_ && !auto_lease_ && !cache_.warm_up.active();
  }

  // Call it after running the input. The last result's value may pin item memory until then.
  void end() {
    if (answer_value_) [[unlikely]]
      answer_value_.reset();
  }

  // Runs the first of `commands`, which has a key and its hash; the others are those behind it in
  // its batch. The result's value is valid while the returned lock lives, and until the next call.
  // If the command must wait, it sets `client.paused_until` instead. A put's value is `upload`, if
  // given.
  [[nodiscard]] ShardLock execute(std::span<const Command> commands, Client& client, Result& result,
                                  Upload* upload = nullptr);
  // A short cut past execute(), for a read that changes nothing and ends in a plain hit or miss. It
  // calls `reply(result)`, or returns false having done nothing. `home` may be out of date.
  template <typename Reply>
  bool try_plain_read(const Command& command, const Index::Home& home, Reply reply);
  void flush(const Command& command, Result& result);
  void disconnect(Client& client);

  // By memcached's count, which includes its own header.
  bool too_large(std::size_t key_size, std::size_t value_size, std::uint32_t flags) const {
    constexpr std::size_t kMemcachedOverhead = 59;
    return key_size + value_size + kMemcachedOverhead + (flags != 0 ? 4 : 0) >
           options_.max_item_size;
  }
  // For a write that lacks room: pauses the client, unless waiting is of no more use.
  bool pause_for_memory(Room room, Client& client);

  // Ends a fetch from the warm peer. Returns whether it kept a value.
  bool finish_fetch(std::string_view key_text, const std::optional<Fetched>& fetched);
  // Stores an item as it was saved, or leaves it out if there is no room.
  void restore(const Command& command, Attributes attributes, bool was_read, Upload* upload);
  void restore_hold_off(std::string_view key_text, Time until);

 private:
  // How a wait ended for one key.
  struct Answer {
    bool waited = false;
    std::uint64_t token = 0;  // kHotMissToken if it must not be granted one.
    const SharedValue* value = nullptr;
  };
  // Whether a write is done, or must be tried again after making room.
  enum class Attempt { kDone, kNeedsRoom };

  KeyHandle lock(const Command& command) { return lock(command.key, command.hash); }
  KeyHandle lock(std::string_view key, std::uint64_t hash) {
    return {store_, writer_, key, hash, now_};
  }
  // The key's item, if the command may see it.
  static Item* visible(const KeyHandle& key, const Command& command) {
    Item* item = key.item();
    if (item == nullptr || item->kind() == ItemKind::kNormal) [[likely]]
      return item;
    return command.has(Command::kMeta) && item->kind() != ItemKind::kDeleted ? item : nullptr;
  }
  std::uint64_t shown_cas(std::uint64_t cas) const { return options_.use_cas ? cas : 0; }
  inline Time expiry_for(std::int64_t exptime) const;
  inline Attributes new_attributes(const Command& command, Time expires) const;
  Attributes kept_attributes(const Command& command, const Item& item) const;
  // Calls `attempt(key)` until it is done. Fails if no room can be made.
  template <typename Try>
  Room with_room(const Command& command, Try attempt);
  template <typename Try>
  Room with_content(const Command& command, Upload* upload, Try attempt);
  void observe(const Command& command, const Client& client, const Result& result);

  // reads.cpp
  ShardLock get(const Command& command, Client& client, Result& result);
  ShardLock get_or_create(const Command& command, Client& client, Result& result);
  void report_hit(KeyHandle& key, const Command& command, Client& client, Result& result);
  inline void report_item(const Item& item, const Command& command, Result& result) const;
  bool report_answer(const Answer& answer, const Command& command, Result& result);
  void report_miss(KeyHandle& key, const Command& command, Client& client, Result& result);
  inline void count_read(const Command& command, const Result& result);
  void touch(KeyHandle& key, const Command& command, Client& client, Result& result);
  void announce_touch(KeyHandle& key, const Command& command, Client& client);
  void claim_refresh(Item& item, const Command& command, Time expires, Result& result) const;
  Attempt create_placeholder(KeyHandle& key, const Command& command, Result& result);
  void inspect(const Command& command, Result& result);

  // writes.cpp
  void put(const Command& command, Client& client, Result& result, Upload* upload);
  Attempt try_put(KeyHandle& key, const Command& command, Content content, Result& result);
  Status check_put(KeyHandle& key, const Command& command, const Item* old) const;
  void refuse_put(const Command& command, Client& client, Status reason, Result& result);
  void remove(const Command& command, Client& client, Result& result);
  Attempt try_remove(KeyHandle& key, const Command& command, Result& result);
  void arithmetic(const Command& command, Client& client, Result& result);
  Attempt try_arithmetic(KeyHandle& key, const Command& command, Result& result);
  void bury(KeyHandle& key);
  void outdate_hidden_item(KeyHandle& key, const Command& command);
  static bool held_off(KeyHandle& key) { return key.may_have_leases() && key.leases().held_off(); }
  // What a write, or an attempt at one, means for leases and the warm peer.
  void announce_write(KeyHandle& key, const Command& command, Client& client, bool succeeded,
                      bool is_fill = false);
  void tell_peer(const Command& command, Client& client);

  // lease_commands.cpp
  ShardLock lease_get(const Command& command, Client& client, Result& result, const Answer& answer);
  ShardLock lease_wait(std::span<const Command> commands, Client& client, Result& result);
  void begin_lease_wait(std::span<const Command> commands, Client& client);
  std::unique_ptr<Wait> make_wait(Client& client, Time deadline);
  std::optional<Answer> take_answer(Client& client);
  Attempt try_fill(KeyHandle& key, const Command& command, Client& client, const Content& content,
                   Result& result);
  void pass_to_waiters(KeyHandle& key, KeyLeases& leases, std::uint64_t token,
                       const Command& command, const Content& content);
  std::shared_ptr<SharedValue> share(const Value& value);
  std::shared_ptr<const SharedValue> share_item(const KeyHandle& key, const KeyLeases& leases);

  // auto_lease.cpp
  bool auto_leased(const Command& command, const Client& client) const;
  ShardLock auto_lease_get(const Command& command, Client& client, Result& result);
  bool auto_lease_miss(KeyHandle& key, const Command& command, Client& client, const Answer& answer,
                       bool is_check);
  static bool is_auto_fill(const Command& command, const Client& client);
  Attempt try_auto_fill(KeyHandle& key, const Command& command, Client& client,
                        const Content& content, Result& result);
  static void forget_miss(KeyHandle& key, const Command& command, Client& client);
  void release_auto_leases(Client& client);

  // warm_reads.cpp
  bool waits_for_peer(std::span<const Command> commands, Client& client);

  Cache& cache_;
  const CacheOptions& options_;
  Store& store_;
  Writer& writer_;
  ThreadStats& stats_;
  HotKeys& hot_keys_;
  const std::size_t max_inline_value_;
  const bool auto_lease_;
  Time now_{};
  bool observed_ = false;
  bool plain_reads_ = false;
  std::size_t remembered_misses_ = 0;
  // What a result's value may point into.
  std::shared_ptr<const SharedValue> answer_value_;
  char digits_[kMaxDigits] = {};
};

Time Executor::expiry_for(std::int64_t exptime) const {
  constexpr std::int64_t kLongestRelative = 30 * 24 * 3600;
  constexpr std::int64_t kLatest = std::int64_t{1} << 40;  // Keeps microseconds within range.
  if (exptime == 0) return kNever;
  if (exptime <= kLongestRelative) return now_ + std::chrono::seconds(exptime);
  return now_ + (std::chrono::seconds(std::min(exptime, kLatest)) - cache_.clock.unix_now());
}

Attributes Executor::new_attributes(const Command& command, Time expires) const {
  Attributes attributes{.flags = command.flags, .expires = expires};
  if (options_.gutter_ttl) attributes.cap = now_ + *options_.gutter_ttl;
  if (command.has(Command::kOwnCas)) attributes.cas = command.new_cas;
  return attributes;
}

[[gnu::always_inline]] void Executor::report_item(const Item& item, const Command& command,
                                                  Result& result) const {
  result.value = item.value();
  result.flags = item.flags();
  result.cas = shown_cas(store_.table().cas_of(item, command.hash));
  result.has_value = !command.has(Command::kNoValue);
  if (!command.has(Command::kMeta)) return;
  if (command.has(Command::kCompare) && command.op == Op::kGet && command.cas == result.cas) {
    result.has_value = false;
  }
  result.was_fetched = item.fetched();
  result.invalid = item.kind() == ItemKind::kInvalid;
  result.refresh_taken = item.refresh_taken();
  if (!command.has(Command::kWantsAges)) return;
  result.seconds_left = seconds_until(item.expires(), now_);
  result.seconds_idle = item.seconds_idle(now_);
}

[[gnu::always_inline]] void Executor::count_read(const Command& command, const Result& result) {
  const bool hit = result.status == Status::kOk;
  if (command.has(Command::kTouch)) [[unlikely]] {
    stats_[hit ? Stat("touch_hits") : Stat("touch_misses")].add();
  } else {
    stats_[hit ? Stat("get_hits") : Stat("get_misses")].add();
  }
  hot_keys_.note_read(command.key, command.hash, result.has_value ? result.value.size : 0, now_);
}

template <typename Reply>
[[gnu::always_inline]] inline bool Executor::try_plain_read(const Command& command,
                                                            const Index::Home& home, Reply reply) {
  constexpr std::uint32_t kHarmless = Command::kInList | Command::kEndsList | Command::kQuiet |
                                      Command::kMeta | Command::kNoValue | Command::kBase64Key |
                                      Command::kWantsAges;
  if (command.op > Op::kLeaseGet || command.has(~kHarmless) || !plain_reads_) return false;
  ItemTable& table = store_.table();
  Shard& shard = table.shard_of(command.hash);
  const std::lock_guard held(shard.lock);
  if (!table.index.is_current(home, command.hash)) [[unlikely]]
    return false;

  Result result;
  if (const Index::Slot slot = table.find(command.key, home)) {
    Item& item = table.item_at(slot.ref());
    if (item.kind() != ItemKind::kNormal || ItemTable::gone(shard, item, now_)) [[unlikely]]
      return false;
    report_item(item, command, result);
    table.note_read(item, now_);
    if (command.op == Op::kLeaseGet) stats_["cmd_lease_get"].add();
  } else if (command.op == Op::kGet) {
    result.status = Status::kNotFound;
  } else {
    return false;
  }
  count_read(command, result);
  reply(result);
  return true;
}

template <typename Try>
Room Executor::with_room(const Command& command, Try attempt) {
  for (;;) {
    if (KeyHandle key = lock(command); attempt(key) == Attempt::kDone) [[likely]]
      break;
    const Room room = store_.make_room(writer_, command.hash, now_);
    if (room != Room::kMade) return room;
  }
  store_.after_write(writer_, now_);
  return Room::kMade;
}

// The same, calling `attempt(key, content)` with the command's value.
template <typename Try>
Room Executor::with_content(const Command& command, Upload* upload, Try attempt) {
  std::optional<Upload> copy;
  if (upload == nullptr && command.value.size() > max_inline_value_) [[unlikely]] {
    upload = &copy.emplace(store_, writer_, command.hash, command.value.size());
    std::string_view bytes = command.value;
    if (const Room room = upload->write(bytes, now_); room != Room::kMade) return room;
  }
  const Content content{upload == nullptr ? command.value : std::string_view(), upload};
  return with_room(command, [&](KeyHandle& key) { return attempt(key, content); });
}

}  // namespace memlease
