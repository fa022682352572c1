#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "engine/executor.hpp"

// The cache as a stream of bytes, for a warm restart. docs/warm-restart.md gives the format.
// No other thread may use the cache meanwhile.
namespace memlease::snapshot {

inline constexpr std::string_view kMagic = "MEMLEASE";

// Says why a stream was not loaded.
class Rejected : public std::runtime_error {
  using runtime_error::runtime_error;
};

using Sink = std::function<void(std::string_view bytes)>;
// Fills `into`, or returns false if the stream ends first.
using Source = std::function<bool(std::span<char> into)>;

// Gives the cache's memory back as it goes, and leaves it unusable. Returns the number of items.
std::uint64_t save(Executor& executor, const Sink& sink);

// Loads into a new cache, and returns the number of items read. If it throws, the cache is empty.
std::uint64_t load(Executor& executor, const Source& source, Duration max_age);

}  // namespace memlease::snapshot
