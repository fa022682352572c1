#include "dashboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "output.hpp"

namespace memlease::cli {
namespace {

using Style = Line::Style;

constexpr std::size_t kMaxHistory = 500;

// One bar a value, from zero to `full` or to the greatest value. Nothing at all is a blank.
std::string sparkline(const std::vector<double>& values, double full, bool unicode) {
  constexpr std::array kBlocks = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array kAscii = {" ", "_", ".", ":", "-", "=", "+", "*", "#"};
  for (const double value : values) full = std::max(full, value);
  std::string bars;
  for (const double value : values) {
    const auto level = static_cast<std::size_t>(value > 0 ? std::ceil(value / full * 8) : 0);
    bars += (unicode ? kBlocks : kAscii).at(level);
  }
  return bars;
}

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", *share * 100) : "-";
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", human_count(count), noun, count == 1 ? "" : "s");
}

bool is_down(const ServerActivity& server) { return !server.answered(); }

}  // namespace

void Dashboard::add(Activity activity) {
  history_.push_back(activity.total);
  if (history_.size() > kMaxHistory) history_.pop_front();
  latest_ = std::move(activity);
}

std::vector<Line> Dashboard::render(Size size) const {
  const auto down = std::ranges::count_if(latest_.servers, is_down);
  const std::string title = fmt::format(
      "memlease top: {}{}, {}, {}    q quits",
      counted(static_cast<double>(latest_.servers.size()), "server"),
      down > 0 ? fmt::format(" ({} down)", down) : "", counted(latest_.total.items, "item"),
      counted(latest_.total.connections, "connection"));
  std::vector<Line> lines = {{.text = title, .style = down > 0 ? Style::kAlert : Style::kTitle},
                             {}};
  add_graphs(lines, size.columns);

  // Each table takes a blank line and a heading. The servers get up to half of what is left.
  const auto rows_left = [&] { return size.rows - std::min(size.rows, lines.size() + 2); };
  add_servers(lines, std::max<std::size_t>(rows_left() / (latest_.has_leases ? 2 : 1), 2));
  if (latest_.has_leases) add_hot_keys(lines, rows_left());
  return lines;
}

void Dashboard::add_graphs(std::vector<Line>& lines, std::size_t columns) const {
  const auto add = [&](std::string_view label, const std::string& now, auto pick, double full = 0) {
    Line line{.text = fmt::format("{:<16}{:>20}  ", label, now)};
    const std::size_t room = columns - std::min(columns, line.text.size() + 1);
    std::vector<double> values;
    for (std::size_t i = history_.size() - std::min(room, history_.size()); i < history_.size();) {
      values.push_back(std::invoke(pick, history_[i++]));
    }
    line.graph = sparkline(values, full, unicode_);
    lines.push_back(line);
  };
  const Figures& total = latest_.total;
  const auto add_count = [&](std::string_view label, double Figures::* member) {
    add(label, human_count(total.*member), member);
  };

  add_count("requests/s", &Figures::requests);
  add(
      "hit rate", percent(total.hit_rate()),
      [](const Figures& figures) { return figures.hit_rate().value_or(0); }, 1);
  add("memory", human_bytes(total.bytes) + " of " + human_bytes(total.limit_bytes), &Figures::bytes,
      total.limit_bytes);
  add_count("evictions/s", &Figures::evictions);
  if (total.packed_items > 0) {
    add_count("packed items", &Figures::packed_items);
    add("memory saved", human_bytes(total.packed_bytes_saved), &Figures::packed_bytes_saved);
    add("packing CPU", percent(total.packing_seconds), &Figures::packing_seconds, 1);
  }
  if (!latest_.has_leases) return;
  add_count("lease grants/s", &Figures::lease_grants);
  add_count("lease waits/s", &Figures::lease_waits);
  add_count("fills refused/s", &Figures::lease_fills_refused);
  add_count("open leases", &Figures::leases);
}

void Dashboard::add_servers(std::vector<Line>& lines, std::size_t rows) const {
  constexpr std::string_view kRow = "{:<{}}  {:<9} {:>7} {:>7} {:>9} {:>7} {:>7}";
  std::vector<ServerActivity> servers = latest_.servers;
  const std::size_t hidden = servers.size() > rows ? servers.size() - (rows - 1) : 0;
  if (hidden > 0) {  // Keep those that are down, then the busiest.
    std::ranges::sort(servers, std::greater(), [](const ServerActivity& server) {
      return std::tuple(is_down(server), server.figures.requests, server.address);
    });
    servers.resize(rows - 1);
  }
  std::size_t width = 6;
  for (const ServerActivity& server : servers) width = std::max(width, server.address.size());

  lines.emplace_back();
  lines.push_back({.text = fmt::format(kRow, "SERVER", width, "KIND", "REQ/S", "HIT", "MEMORY",
                                       "ITEMS", "EVICT/S"),
                   .style = Style::kHeading});
  for (const ServerActivity& server : servers) {
    const Figures& figures = server.figures;
    if (is_down(server)) {
      lines.push_back({.text = server.error, .style = Style::kAlert});
      continue;
    }
    lines.push_back({.text = fmt::format(kRow, printable(server.address), width, server.kind,
                                         human_count(figures.requests), percent(figures.hit_rate()),
                                         human_bytes(figures.bytes), human_count(figures.items),
                                         human_count(figures.evictions))});
  }
  if (hidden > 0) lines.push_back({.text = fmt::format("and {} more", hidden)});
}

void Dashboard::add_hot_keys(std::vector<Line>& lines, std::size_t rows) const {
  constexpr std::string_view kRow = "{:>8} {:>9} {:>13}  {}";
  std::vector<HotKey> keys = latest_.hot_keys;
  std::ranges::sort(keys, std::greater(), [this](const HotKey& key) {
    return std::tie(key.per_second[hot_key_order_], key.key);
  });
  keys.resize(std::min(rows, keys.size()));

  const std::string title =
      fmt::format("HOT KEYS by {} (r, b or c sorts)", kHotKeyLists[hot_key_order_]);
  lines.emplace_back();
  lines.push_back({.text = fmt::format(kRow, "READS/S", "BYTES/S", "CONTENTION/S", title),
                   .style = Style::kHeading});
  for (const auto& [key, per_second] : keys) {
    const auto& [reads, bytes, contention] = per_second;
    lines.push_back({.text = fmt::format(
                         kRow, reads ? human_count(*reads) : "-", bytes ? human_bytes(*bytes) : "-",
                         contention ? human_count(*contention) : "-", printable(key))});
  }
}

}  // namespace memlease::cli
