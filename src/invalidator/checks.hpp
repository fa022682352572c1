#pragma once

#include <optional>
#include <stop_token>

#include "invalidator/source.hpp"
#include "invalidator/task.hpp"
#include "memlease/config.hpp"

namespace memlease::invalidator {

// Looks once at the database. Throws DatabaseError.
Faults check_database(Source& source, const std::stop_token& stop = {});

// Looks once at every cache server. One that is down is only a warning: it keeps a backlog.
Faults check_servers(const Config& config, const Rules& rules);

// Logs each fault that is not among `known`.
void log_faults(const Faults& faults, const Faults& known = {});

// The tables whose changes do not reach the log.
Tables unseen_tables(const Faults& faults);

// Inspects the database twice a second until `stop` is requested, and keeps `faults` up to date.
void keep_checking(Source& source, Shared<Faults>& faults, const std::stop_token& stop);

}  // namespace memlease::invalidator
