#pragma once

#include <stop_token>

#include "invalidator/dispatcher.hpp"
#include "invalidator/settings.hpp"
#include "invalidator/status.hpp"

namespace memlease::invalidator {

// Reads the log from where the dispatcher stands until `stop` is requested. Connects again after
// any failure of the database. If part of the log is gone, clears every mapped table and goes on
// from the log's end.
void follow(const Settings& settings, Dispatcher& dispatcher, Status& status,
            const std::stop_token& stop);

}  // namespace memlease::invalidator
