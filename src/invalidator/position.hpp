#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <tuple>

namespace memlease::invalidator {

// A place in one server's binary log. The empty position comes before every other.
struct LogPosition {
  std::string file;
  std::uint64_t offset = 0;

  std::string to_string() const { return file + ":" + std::to_string(offset); }

  bool operator==(const LogPosition&) const = default;

  // File names end in a number, which outgrows its zero padding after 999999.
  std::strong_ordering operator<=>(const LogPosition& other) const {
    if (file.size() != other.file.size()) return file.size() <=> other.file.size();
    return std::tie(file, offset) <=> std::tie(other.file, other.offset);
  }
};

// A position between two transactions, from which the log can be read again.
struct Bookmark {
  LogPosition position;
  // Tells the file from a namesake on another server, or after RESET MASTER. Zero: not yet known.
  std::uint64_t file_id = 0;

  bool operator==(const Bookmark&) const = default;
};

// How far the log has been dealt with.
struct Progress {
  Bookmark resume;  // Before `done` only while an XA transaction is prepared and undecided.
  LogPosition done;

  static Progress at(const LogPosition& position) {
    Progress progress;
    progress.resume.position = progress.done = position;
    return progress;
  }

  bool operator==(const Progress&) const = default;
};

}  // namespace memlease::invalidator
