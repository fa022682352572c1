// The keys of one read, and the replies to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exchange.hpp"
#include "inbox.hpp"
#include "memlease/item.hpp"

namespace memlease::client {

// One key of a read, and what is known of it so far.
struct Lookup {
  enum class State : std::uint8_t {
    kUnasked,   // Or its server failed, and another is to be asked.
    kHit,       // The cache had the answer.
    kLoaded,    // The caller has supplied the answer, or has declined to.
    kMiss,      // Nothing was found, and it may not be filled.
    kGranted,   // `node` granted the lease `token`.
    kUnleased,  // Nothing was found on `node`, which has no leases. It is filled with `add`.
    kHot,       // Someone else is filling it on `node`.
  };

  std::string_view key;
  Node* node = nullptr;
  std::uint64_t token = 0;  // For a hit of `gets`, its CAS.
  std::size_t offset = 0;   // Of the value, in the readout's inbox.
  std::size_t size = 0;
  std::uint32_t flags = 0;
  State state = State::kUnasked;
  bool has_value = false;
  bool was_rejected = false;

  void reset() { *this = {.key = key, .was_rejected = was_rejected}; }
};

struct Readout {
  // A readout with a lookup for each key, made from a spare one if there is any. It refers to the
  // keys. Throws std::invalid_argument for a bad one.
  static ReadoutPtr of(std::span<const std::string_view> keys);

  std::optional<ItemView> item(std::size_t index) const {
    const Lookup& lookup = lookups.at(index);
    if (!lookup.has_value) return std::nullopt;
    return ItemView{inbox.at(lookup.offset, lookup.size), lookup.flags, lookup.token};
  }

  void own_keys();  // Makes the lookups refer to copies.

  std::vector<Lookup> lookups;
  std::vector<Request> requests;  // Kept only for its memory.
  Inbox inbox;
  std::string key_bytes;
  std::string error;
  unsigned roomy_reads = 0;  // The reads in a row that used little of the inbox.
};

}  // namespace memlease::client
