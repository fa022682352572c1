#pragma once

#include <memory>

#include "memlease/client.hpp"
#include "settings.hpp"

// The process's clients outlive requests, and with them their connections, what they know of failed
// servers, and the deletes that they owe.
namespace memlease::php::kept_clients {

// Throws ConfigError.
std::shared_ptr<Client> get(const Settings& settings);

// Each makes a last try at the deletes that it owes.
void close_all();

}  // namespace memlease::php::kept_clients
