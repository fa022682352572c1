#include "screen.hpp"

#define NCURSES_NOMACROS
#include <curses.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

namespace memlease::cli {
namespace {

constexpr short kGraphColor = 1;
constexpr short kAlertColor = 2;

attr_t attributes_of(Line::Style style) {
  switch (style) {
    case Line::Style::kTitle:
      return A_BOLD;
    case Line::Style::kHeading:
      return A_REVERSE;
    case Line::Style::kAlert:
      return A_BOLD | COLOR_PAIR(kAlertColor);
    case Line::Style::kPlain:
      break;
  }
  return A_NORMAL;
}

}  // namespace

Screen::Screen() {
  if (newterm(nullptr, stdout, stdin) == nullptr) {
    throw std::runtime_error("this terminal's type is unknown; set TERM, or use --json");
  }
  cbreak();
  noecho();
  keypad(stdscr, true);
  curs_set(0);
  if (has_colors() && start_color() == OK && use_default_colors() == OK) {
    init_pair(kGraphColor, COLOR_CYAN, -1);
    init_pair(kAlertColor, COLOR_RED, -1);
  }
}

Screen::~Screen() { endwin(); }

Size Screen::size() const {
  return {.columns = static_cast<std::size_t>(COLS), .rows = static_cast<std::size_t>(LINES)};
}

void Screen::draw(const std::vector<Line>& lines) const {
  erase();
  for (std::size_t row = 0; row < std::min(lines.size(), size().rows); ++row) {
    const Line& line = lines[row];
    std::string text = line.text;
    if (line.style == Line::Style::kHeading) text.resize(size().columns, ' ');
    attrset(static_cast<int>(attributes_of(line.style)));
    mvaddnstr(static_cast<int>(row), 0, text.c_str(), COLS);
    attrset(COLOR_PAIR(kGraphColor));
    addstr(line.graph.c_str());
  }
  refresh();
}

std::optional<int> Screen::next_key(std::chrono::steady_clock::time_point deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  timeout(static_cast<int>(std::max<int64_t>(left.count(), 0)));
  if (const int key = getch(); key != ERR) return key;
  std::this_thread::sleep_until(deadline);  // A closed input fails at once.
  return std::nullopt;
}

}  // namespace memlease::cli
