#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memlease {

std::string_view trim(std::string_view text);

struct NumberedLine {
  std::size_t number;
  std::string text;
};

// A UTF-8 file's lines, trimmed, without those that are blank or start with '#'.
// Throws std::runtime_error.
std::vector<NumberedLine> read_lines(const std::string& path);

}  // namespace memlease
