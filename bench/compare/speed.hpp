#pragma once

#include "settings.hpp"

namespace memlease::load {

// Keeps one batch in flight on each connection, and prints the operations for each second of the
// CPU time of process `pid`, and the batches' latencies.
void measure_speed(const Settings& settings, const Data& data);

}  // namespace memlease::load
