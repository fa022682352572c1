#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "command/command.hpp"
#include "store/store.hpp"

namespace memlease {

// Runs ahead of a sequence of commands, fetching first each key's buckets and then its item. It
// fetches in bursts: a prefetch holds the processor up for its page walk, and only those that are
// close together overlap.
class Prefetcher {
 public:
  explicit Prefetcher(Store& store) : store_(store) {}

  std::size_t heap_bytes() const { return keys_.capacity() * sizeof(Key); }
  void clear() {
    constexpr std::size_t kKeptRoom = 2048;
    keys_.clear();
    if (keys_.capacity() > kKeptRoom) [[unlikely]]
      keys_.shrink_to_fit();
    buckets_done_ = items_done_ = 0;
  }

  // Hashes the keys, and appends the commands to the sequence. Returns the position of the first.
  [[gnu::flatten]] std::size_t add(std::span<Command> commands) {
    const std::size_t first = keys_.size();
    for (Command& command : commands) {
      if (command.has_key()) command.hash = store_.hash(command.key);
      keys_.emplace_back(command.hash);
      if (keys_.size() <= kLead + kBurst) fetch_next_buckets();
    }
    return first;
  }

  // Call it just before the command at `position` runs. Returns that key's home, as it was.
  [[gnu::always_inline]] const Index::Home& reach(std::size_t position) {
    if (position + kLead >= items_done_ && items_done_ < keys_.size()) [[unlikely]]
      fetch_ahead(position);
    return keys_[position].home;
  }

 private:
  static constexpr std::size_t kBurst = 16;
  static constexpr std::size_t kLead = 4;  // The commands still to run when a burst starts.

  struct Key {
    explicit Key(std::uint64_t key_hash) : hash(key_hash) {}
    std::uint64_t hash;
    Index::Home home;
  };

  void fetch_next_buckets() {
    Key& key = keys_[buckets_done_++];
    key.home = store_.prefetch_buckets(key.hash);
  }

  [[gnu::noinline, gnu::flatten]] void fetch_ahead(std::size_t position) {
    const std::size_t item_end = std::min(position + kLead + kBurst, keys_.size());
    const std::size_t bucket_end = std::min(item_end + kBurst, keys_.size());
    while (buckets_done_ < bucket_end) fetch_next_buckets();
    while (items_done_ < item_end) store_.prefetch_item(keys_[items_done_++].home);
  }

  Store& store_;
  std::vector<Key> keys_;
  std::size_t buckets_done_ = 0;
  std::size_t items_done_ = 0;
};

}  // namespace memlease
