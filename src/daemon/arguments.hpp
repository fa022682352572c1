#pragma once

#include <string>
#include <vector>

namespace memlease {

// Rewrites a command line into the plain form that the flag parser reads. The flags in each
// --config file come first, so that the command line overrides them. Throws std::runtime_error.
std::vector<std::string> expand_arguments(const std::vector<std::string>& arguments);

}  // namespace memlease
