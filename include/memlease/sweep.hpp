#pragma once

#include <cstddef>

#include "memlease/config.hpp"
#include "memlease/connection.hpp"

namespace memlease {

// Deletes from one server the keys that `config` places on others, and returns how many it found.
// They are left from earlier lists of servers, and a new list could bring them back into use.
// A gutter is left alone. Throws ConfigError unless Config::placement is set, since the keys could
// then be another client's, and ServerError.
std::size_t sweep(const Config& config, Connection& server);

}  // namespace memlease
