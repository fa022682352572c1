#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "activity.hpp"
#include "screen.hpp"

namespace memlease::cli {

// Lays out the latest activity, with graphs of the totals before it. Does no I/O.
class Dashboard {
 public:
  explicit Dashboard(bool unicode) : unicode_(unicode) {}

  void add(Activity activity);
  void sort_hot_keys_by(std::size_t list) { hot_key_order_ = list; }

  // Needs one add() first.
  std::vector<Line> render(Size size) const;

 private:
  void add_graphs(std::vector<Line>& lines, std::size_t columns) const;
  void add_servers(std::vector<Line>& lines, std::size_t rows) const;
  void add_hot_keys(std::vector<Line>& lines, std::size_t rows) const;

  const bool unicode_;
  std::size_t hot_key_order_ = 0;
  Activity latest_;
  std::deque<Figures> history_;
};

}  // namespace memlease::cli
