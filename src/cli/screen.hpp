#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace memlease::cli {

struct Line {
  enum class Style { kPlain, kTitle, kHeading, kAlert };

  std::string text;   // Printable ASCII.
  std::string graph;  // Follows the text. In the locale's encoding.
  Style style = Style::kPlain;
};

struct Size {
  std::size_t columns;
  std::size_t rows;
};

// The whole terminal, for as long as this object lives.
class Screen {
 public:
  Screen();  // Throws std::runtime_error if the terminal's type is unknown.
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  Size size() const;
  void draw(const std::vector<Line>& lines) const;

  // The next key pressed, or none at the deadline. A change of size counts as a key.
  std::optional<int> next_key(std::chrono::steady_clock::time_point deadline);
};

}  // namespace memlease::cli
