#pragma once

#include <string>
#include <vector>

#include "daemon/options.hpp"

// The options of -o.
namespace memlease {

// Each is "name" or "name=value". Throws std::runtime_error.
void apply_extended_options(const std::vector<std::string>& given, Options& options);
void add_extended_settings(Options& options);
std::string extended_options_help();

}  // namespace memlease
