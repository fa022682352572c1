// Bringing leases back, each to the server that granted it and no other.
#pragma once

#include <cstddef>
#include <span>

#include "fleet.hpp"
#include "memlease/fetch.hpp"
#include "readout.hpp"

namespace memlease::client {

// A lookup in kGranted or kUnleased, and what to fill it with: null to give it back.
struct Fill {
  const Lookup* lookup;
  const Loaded* loaded = nullptr;
};

// What to do with each key's note that readers should not wait for it. See Filling::kUnsure.
enum class Note { kLeave, kWrite, kErase };

// Returns how many values were stored. A fill that fails or is refused needs nothing more: the
// cache stays empty.
std::size_t send_fills(Fleet& fleet, std::span<const Fill> fills, Note note);

// Whether such a note stands for the key, on the server that answered the lookup.
bool has_note(const Lookup& lookup);

}  // namespace memlease::client
