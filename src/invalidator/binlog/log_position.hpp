#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <tuple>

namespace memlease::invalidator {

// A place in one MariaDB server's binary log. The empty position comes before every other.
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

}  // namespace memlease::invalidator
