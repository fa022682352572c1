// Remote markers: notes that a key was written lately, so that the replica may not have it yet.
//
// A writer sets the marker before it deletes the key, and a reader checks it after its grant. So a
// lease is either voided by that delete or sees that marker. A marker ends only by expiring: to
// remove it when one write has replicated would uncover a later one.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fleet.hpp"

namespace memlease::client {

inline constexpr std::string_view kMarkerPrefix = "memlease:marker";

// Does nothing if the config has no markers.
Status set_markers(Fleet& fleet, std::span<const std::string_view> keys);

// The database to read for each key: the primary if its marker stands, or if that is not known.
std::vector<Source> choose_sources(Fleet& fleet, std::span<const std::string_view> keys);

}  // namespace memlease::client
