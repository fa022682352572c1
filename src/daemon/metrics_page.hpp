#pragma once

#include <string>

#include "engine/stats.hpp"

namespace memlease {

// The stats in Prometheus's text format, under the memcached exporter's names where it has one.
std::string render_metrics(Stats stats, std::size_t segment_size);

}  // namespace memlease
