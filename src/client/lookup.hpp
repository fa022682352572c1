// Asking servers for keys.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "exchange.hpp"
#include "fleet.hpp"
#include "readout.hpp"

namespace memlease::client {

// The item flags that mark an empty value as "no such row". Other clients use the low bits.
inline constexpr std::uint32_t kAbsentFlags = std::uint32_t{1} << 30;

enum class Question { kGet, kGets, kLeaseGet, kLeaseWait };

// Asks each request's server for that request's lookup. The lookups of a server that fails are left
// kUnasked. `max_wait` is for kLeaseWait.
std::vector<Failure> ask(Readout& readout, std::span<Request> requests, Question question,
                         std::size_t window, std::chrono::milliseconds max_wait = {});

// Asks for every kUnasked lookup, failing over to replicas and the gutter. Leaves none kUnasked.
void look_up(Fleet& fleet, Readout& readout, Question question);

// Asks the home of the readout's one key for its value and CAS, or else sets the readout's error.
void look_up_at_home(Fleet& fleet, Readout& readout);

}  // namespace memlease::client
