#include "invalidator/status.hpp"

#include <fmt/core.h>

#include <cmath>

#include "memlease/key.hpp"
#include "metrics/exposition.hpp"

namespace memlease::invalidator {
namespace {

// Further behind than this, the invalidator is not healthy.
constexpr std::chrono::seconds kLongestLag{10};

double seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

std::string render_health(const Status& status, const std::vector<ServerStatus>& servers,
                          const std::vector<std::string>& refusals) {
  std::string lines;
  const auto add = [&](std::string_view line) { lines += printable(line) + "\n"; };
  for (const std::string& refusal : refusals) add(refusal);
  if (!status.connected) add("the database's log is not being read");
  if (const Clock::duration lag = Clock::now() - status.read_as_of.load(); lag > kLongestLag) {
    add(fmt::format("the reading is {:.0f} seconds behind the database", seconds(lag)));
  }
  for (const ServerStatus& server : servers) {
    if (server.refuses) continue;  // That is among the refusals.
    if (!server.error.empty()) {
      add(server.error);
    } else if (server.backlog_age > kLongestLag) {
      add(fmt::format("{} is {:.0f} seconds behind", server.address, seconds(server.backlog_age)));
    }
  }
  return lines;
}

std::string render_metrics(const Status& status, const std::vector<ServerStatus>& servers,
                           bool healthy) {
  metrics::Exposition page;
  const auto gauge = [&](const std::string& name, std::string_view help, auto value,
                         const metrics::Labels& labels = {}) {
    page.gauge("memlease_invalidator_" + name, help, static_cast<double>(value), labels);
  };
  const auto counter = [&](const std::string& name, std::string_view help, std::uint64_t value,
                           const metrics::Labels& labels = {}) {
    page.counter("memlease_invalidator_" + name, help, static_cast<double>(value), labels);
  };

  const Clock::time_point read_as_of = status.read_as_of;
  const Clock::time_point settled_as_of = status.settled_as_of;
  const Clock::time_point now = Clock::now();
  gauge("healthy", "Whether /healthz passes.", healthy);
  gauge("connected", "Whether the database's log is being read.", status.connected.load());
  gauge("lag_seconds", "Time since every visible commit was last known to have been read.",
        seconds(now - read_as_of));
  gauge("staleness_seconds", "Every commit older than this is known to have left every server.",
        settled_as_of == kNever ? HUGE_VAL : seconds(now - settled_as_of));
  gauge("cascades", "Foreign keys whose unlogged changes reach mapped tables.",
        status.cascades.load());
  counter("rows_total", "Changed rows of mapped tables.", status.rows);
  counter("illegal_keys_total", "Keys passed over for their length or bytes.", status.illegal_keys);
  counter("save_failures_total", "Failed writes of the state file.", status.save_failures);
  for (std::size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    counter("keyless_changes_total", "Changes that could not be turned into keys.",
            status.keyless_changes[cause], {{"cause", kCauseNames[cause]}});
  }
  for (const ServerStatus& server : servers) {
    const metrics::Labels labels{{"server", server.address}};
    gauge("server_up", "Whether the last delivery succeeded.", server.error.empty(), labels);
    gauge("backlog", "Keys and prefixes not yet acknowledged.", server.backlog, labels);
    gauge("backlog_age_seconds", "How long the oldest of the backlog has waited.",
          seconds(server.backlog_age), labels);
    counter("deletes_total", "Acknowledged deletes.", server.deletes, labels);
    counter("delete_hits_total", "Deletes that found an item.", server.delete_hits, labels);
    counter("prefix_deletes_total", "Acknowledged prefix deletes.", server.prefix_deletes, labels);
    counter("flushes_total", "Acknowledged flushes.", server.flushes, labels);
  }
  return page.text();
}

}  // namespace memlease::invalidator
