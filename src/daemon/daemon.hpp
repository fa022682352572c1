#pragma once

#include "daemon/options.hpp"

namespace memlease {

// Serves until it is told to stop. Throws std::exception with one line that names the cause.
void run_daemon(const Options& options);

}  // namespace memlease
