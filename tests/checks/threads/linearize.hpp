#pragma once

#include <array>
#include <chrono>
#include <vector>

#include "wire.hpp"

namespace memlease::checks {

// Stands for a whole value. 0 is no value.
using Digest = std::uint64_t;

inline Digest with_piece(Digest front, std::uint64_t piece) {
  return (front ^ front >> 29) * 0x9e3779b97f4a7c15 + piece;
}

// One call on a key, as its thread saw it.
struct Event {
  Verb verb;  // A get, set, add, append, delete or flush.
  Outcome outcome;
  Digest value;     // What it read, or the piece that it wrote.
  Digest compared;  // For a set with a CAS, the value that the CAS came with.
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

// Each thread's events on one key.
using History = std::array<std::vector<Event>, 3>;

// Whether the events have an order, true to their times, in which each outcome is right.
bool is_linearizable(const History& history, bool may_forget);

}  // namespace memlease::checks
