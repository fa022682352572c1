#include "invalidator/status.hpp"

#include "metrics/exposition.hpp"

namespace memlease::invalidator {

std::string render_metrics(const Status& status, const std::vector<ServerStatus>& servers) {
  metrics::Exposition page;
  const auto seconds = [](Clock::duration time) {
    return std::chrono::duration<double>(time).count();
  };
  const auto gauge = [&](const std::string& name, std::string_view help, auto value,
                         const metrics::Labels& labels = {}) {
    page.gauge("memlease_invalidator_" + name, help, static_cast<double>(value), labels);
  };
  const auto counter = [&](const std::string& name, std::string_view help, std::uint64_t value,
                           const metrics::Labels& labels = {}) {
    page.counter("memlease_invalidator_" + name, help, static_cast<double>(value), labels);
  };

  const Clock::time_point caught_up_at = status.caught_up_at;
  gauge("connected", "Whether the binary log is being read.", status.connected.load());
  gauge("lag_seconds", "Time since every visible commit was last known to have been read.",
        seconds(Clock::now() - caught_up_at));
  gauge("cascades", "Foreign keys, found at start, that change mapped tables unseen.",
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
    gauge("server_up", "Whether the last delivery succeeded.", server.up, labels);
    gauge("backlog", "Keys and prefixes not yet acknowledged.", server.backlog, labels);
    gauge("backlog_age_seconds", "How long the oldest of the backlog has waited.",
          seconds(server.backlog_age), labels);
    counter("deletes_total", "Acknowledged deletes.", server.deletes, labels);
    counter("prefix_deletes_total", "Acknowledged prefix deletes.", server.prefix_deletes, labels);
    counter("flushes_total", "Acknowledged flushes.", server.flushes, labels);
  }
  return page.text();
}

}  // namespace memlease::invalidator
