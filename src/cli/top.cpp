#include <langinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <thread>

#include "activity.hpp"
#include "commands.hpp"
#include "dashboard.hpp"
#include "json.hpp"
#include "screen.hpp"

namespace memlease::cli {
namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point next_frame_time(const TopOptions& options) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(
                            std::chrono::duration<double>(options.interval_seconds));
}

bool wants_frame(const TopOptions& options, std::uint64_t frame) {
  return options.count == 0 || frame < options.count;
}

Dashboard make_dashboard() { return Dashboard(std::string_view(nl_langinfo(CODESET)) == "UTF-8"); }

void add_figures(const Figures& figures, JsonObject& object) {
  object.push_back({"hit_rate", figures.hit_rate()});
  for (const FigureSource& source : figure_sources()) {
    object.push_back({std::string(source.name), json_integer(figures.*source.member)});
    if (source.is_rate()) object.back().value = std::optional(figures.*source.member);
  }
}

void print_as_json(const Activity& activity) {
  std::vector<JsonObject> servers;
  for (const ServerActivity& server : activity.servers) {
    JsonObject& object = servers.emplace_back(JsonObject{{"server", server.address}});
    if (server.answered()) {
      object.push_back({"kind", server.kind});
      add_figures(server.figures, object);
    } else {
      object.push_back({"error", server.error});
    }
  }
  std::vector<JsonObject> hot_keys;
  for (const HotKey& key : activity.hot_keys) {
    JsonObject& object = hot_keys.emplace_back(JsonObject{{"key", key.key}});
    for (std::size_t list = 0; list < kHotKeyLists.size(); ++list) {
      object.push_back({std::string(kHotKeyLists[list]) + "_per_second", key.per_second[list]});
    }
  }
  JsonObject object{{"time", json_integer(time(nullptr))}};
  add_figures(activity.total, object);
  object.push_back({"servers", servers});
  object.push_back({"hot_keys", hot_keys});
  print_json(object);
}

// For a pipe or a file: one frame after another.
ExitCode print_frames(ActivityMeter& meter, const TopOptions& options, Format format) {
  Dashboard dashboard = make_dashboard();
  bool all_answered = true;
  for (std::uint64_t frame = 0; wants_frame(options, frame); ++frame) {
    std::this_thread::sleep_until(next_frame_time(options));
    const Activity activity = meter.measure();
    all_answered = std::ranges::all_of(activity.servers, &ServerActivity::answered);
    if (format == Format::kJson) {
      print_as_json(activity);
    } else {
      dashboard.add(activity);
      const Size size{.columns = 100, .rows = 2 * activity.servers.size() + 32};
      for (const Line& line : dashboard.render(size)) print(line.text + line.graph + '\n');
      print("\n");
    }
    flush_output();
  }
  return all_answered ? kSuccess : kFailure;
}

void run_on_screen(ActivityMeter& meter, const Activity& first, const TopOptions& options) {
  Dashboard dashboard = make_dashboard();
  dashboard.add(first);
  Screen screen;
  for (std::uint64_t frame = 0; wants_frame(options, frame); ++frame) {
    const Clock::time_point deadline = next_frame_time(options);
    screen.draw(dashboard.render(screen.size()));
    while (const std::optional<int> key = screen.next_key(deadline)) {
      if (*key == 'q' || *key == 'Q') return;
      for (std::size_t list = 0; list < kHotKeyLists.size(); ++list) {
        if (*key == kHotKeyLists[list].front()) dashboard.sort_hot_keys_by(list);
      }
      screen.draw(dashboard.render(screen.size()));
    }
    dashboard.add(meter.measure());
  }
}

}  // namespace

ExitCode top(Target& target, const TopOptions& options, Format format) {
  if (std::isnan(options.interval_seconds))
    throw std::invalid_argument("the interval is not a number");
  ActivityMeter meter(target);
  const Activity first = meter.measure();
  if (std::ranges::none_of(first.servers, &ServerActivity::answered)) {
    for (const ServerActivity& server : first.servers) print_error(server.error);
    return kFailure;
  }
  if (format == Format::kJson || isatty(STDOUT_FILENO) == 0) {
    return print_frames(meter, options, format);
  }
  run_on_screen(meter, first, options);
  return kSuccess;
}

}  // namespace memlease::cli
