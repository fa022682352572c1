#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "memlease/item.hpp"

namespace memlease {

class Client;

// Which database a loader must read.
enum class Source {
  kLocal,    // The one that this region usually reads.
  kPrimary,  // The primary: the key was written lately, and the replica may not have it yet.
};

// What a call does about a key that another client is filling.
enum class Wait {
  kYes,    // It blocks until the fill, or until the lease passes to it.
  kNo,     // It leaves the key pending, for a later call.
  kNever,  // It takes the key as a miss, with no lease.
};

// Whether the holder of a lease is sure to fill it, errors apart.
enum class Filling {
  kSure,
  // It may find that the value must not be cached, as a private page must not. A lease that is
  // dropped unfilled then leaves a note on its server. For a minute, or until a fill, the note
  // spares other such readers from queueing for a value that will not come.
  kUnsure,
};

// What a loader found for one key.
struct Loaded {
  std::optional<std::string_view> value;  // None: there is no such row.
  std::uint32_t flags = 0;
  Expiry expiry;
};

// Client::get_or_fill() in steps, for callers that cannot load from inside a C++ callback:
//
//   Fetch fetch(client, keys);
//   for (auto missing = fetch.next(); !missing.empty(); missing = fetch.next()) {
//     fetch.fill(load(missing, fetch.source()));
//   }
//
// It waits only while it holds no lease, so two fetches never wait for each other. Destroying it
// gives back the leases that it holds. It may outlive its client. Not thread-safe.
class Fetch {
 public:
  // Copies the keys, which may repeat. Sends nothing yet.
  Fetch(Client& client, std::span<const std::string_view> keys, Filling filling = Filling::kSure);
  Fetch(Fetch&&) noexcept;
  Fetch& operator=(Fetch&&) noexcept;
  ~Fetch();

  // The indexes of the next keys to load, with no key twice. Empty once every key has its answer,
  // or, under Wait::kNo, once all the others are pending(). Valid until the next call that is not
  // const. Any keys of the step before that were not filled are given back first.
  std::span<const std::size_t> next(Wait wait = Wait::kYes);

  // Whether other clients are filling keys that next() has yet to wait for. It ends by itself
  // after ClientOptions::max_wait, when next() returns those keys, to be loaded with no lease.
  bool pending() const;

  // The database from which to load the keys that next() returned.
  Source source() const;

  // Takes one value for each index that next() returned, and returns how many the cache kept. It
  // keeps none that a write has overtaken. Throws std::length_error for any other count.
  std::size_t fill(std::span<const Loaded> values);

  // Gives back the leases on the keys that next() returned. They are left with no value.
  void give_back();

  // Says that a cached value is of no use, as when it cannot be decoded. The key is deleted, and
  // next() asks for it again. A second such value is not deleted, and is loaded with no lease.
  void reject(std::size_t index);

  std::size_t size() const;
  std::string_view key(std::size_t index) const;

  // Whether the key's answer, a value or "no such row", has come from the cache.
  bool is_hit(std::size_t index) const;

  // Whether the key is a miss whose value the cache may keep.
  bool may_fill(std::size_t index) const;

  // The key's value so far, cached or loaded. Valid until the next call that is not const.
  std::optional<ItemView> operator[](std::size_t index) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease
