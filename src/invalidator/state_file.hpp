#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "invalidator/source.hpp"

namespace memlease::invalidator {

// What a run leaves to the next.
struct State {
  Position position;             // Where to read on. If it is empty, any key may be stale.
  Tables unseen;                 // Changes to these did not reach the log, so they must be cleared.
  std::set<std::string> behind;  // Servers that missed what the log will not repeat.

  bool operator==(const State&) const = default;
};

// Keeps the state between runs. Every call may throw std::runtime_error.
//
// The format is a signature and then one entry a line, each a word and its quoted texts:
//
//     memlease-invalidator-2
//     position "..."
//     unseen "shop" "users"
//     behind "10.0.0.7:11211"
//
// In version 1, all that follows the signature's line is a position of MariaDB's.
class StateFile {
 public:
  // Takes a lock beside the file, so that two invalidators cannot share it, and reads it.
  explicit StateFile(std::filesystem::path path);

  // None if there is no such file. Throws if it holds anything but a state.
  static std::optional<State> read(const std::filesystem::path& path);

  // None before the first save ever.
  const std::optional<State>& saved() const { return saved_; }

  // Replaces the file in one step, if `state` is new.
  void save(const State& state);

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  File open_beside(const char* suffix) const;

  std::filesystem::path path_;
  File lock_;
  std::optional<State> saved_;
};

}  // namespace memlease::invalidator
