#pragma once

#include <string>
#include <string_view>

namespace memlease::invalidator {

// Each writes one line to standard error, with any byte that is not printable ASCII escaped.
void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

// A warning that may come with every row: written at most once a second for each `topic`.
void log_recurring(const std::string& topic, std::string_view message);

}  // namespace memlease::invalidator
