#pragma once

#include <optional>
#include <string_view>

#include "engine/cache.hpp"
#include "session/host.hpp"

namespace memlease {

// The reply to `stats <name>`, for the reports that are lists of names and values.
std::optional<Report> make_report(std::string_view name, Cache& cache, const Host& host);

}  // namespace memlease
