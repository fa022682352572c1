#pragma once

#include <string_view>

#include "invalidator/key_template.hpp"

namespace memlease::invalidator {

// The filter of that name, in lower case. Throws std::invalid_argument if there is none.
KeyTemplate::Filter find_filter(std::string_view name);

}  // namespace memlease::invalidator
