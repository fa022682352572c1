#pragma once

#include <string_view>

// The library reports from a thread of its own, and only PHP's threads may write PHP's error log.
namespace memlease::php::log {

// From any thread.
void queue(std::string_view message);
// From a thread of PHP's.
void flush();

}  // namespace memlease::php::log
