#include "speed.hpp"

#include <fmt/core.h>
#include <sys/epoll.h>

#include <array>
#include <ctime>
#include <deque>

#include "plain_client.hpp"
#include "traffic.hpp"

namespace memlease::load {
namespace {

double seconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  require(clock_gettime(clock, &time) == 0, "the server is gone");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

struct Connection {
  Connection(const Settings& settings, std::unique_ptr<Traffic> source)
      : link(settings), traffic(std::move(source)) {}

  void send_batch() {
    batch = traffic->next();
    sent_at = seconds();
    link.send(batch.bytes);
  }
  // Returns whether the batch is now answered.
  bool receive() {
    link.receive();
    while (const std::optional<Reply> reply = link.take_reply()) {
      traffic->check(*reply);
      batch.requests -= reply->ends_request ? 1 : 0;
    }
    return batch.requests == 0;
  }

  Link link;
  std::unique_ptr<Traffic> traffic;
  Traffic::Batch batch{};
  double sent_at = 0;
};

// Returns the number of operations. It polls, so that the server pays for no wake-ups.
double run_for(double duration, int poller, std::vector<double>& latencies) {
  std::size_t operations = 0;
  latencies.clear();
  std::array<epoll_event, 256> events{};
  for (const double stop = seconds() + duration; seconds() < stop;) {
    const int ready = epoll_wait(poller, events.data(), events.size(), 0);
    for (const epoll_event& event :
         std::span(events).first(static_cast<std::size_t>(std::max(ready, 0)))) {
      auto& connection = *static_cast<Connection*>(event.data.ptr);
      if (!connection.receive()) continue;
      latencies.push_back(seconds() - connection.sent_at);
      operations += connection.batch.operations;
      connection.send_batch();
    }
  }
  require(operations != 0, "no reply");
  return static_cast<double>(operations);
}

}  // namespace

void measure_speed(const Settings& settings, const Data& data) {
  const auto make_traffic = plan_traffic(settings, data);
  PlainClient filler(settings, data);
  const bool counts = settings.text("op") == "incr";
  for (std::uint64_t id = 0, end = settings.count("prefill", data.keys); id < end; ++id) {
    filler.set(id, counts ? "1000000000" : data.value(id));
  }
  filler.sync();

  clockid_t server_cpu{};
  require(clock_getcpuclockid(static_cast<pid_t>(settings.count("pid", 0)), &server_cpu) == 0,
          "no such pid");
  const int poller = epoll_create1(0);
  std::deque<Connection> connections;
  for (std::size_t number = 0; number < settings.count("conns", 32); ++number) {
    Connection& connection = connections.emplace_back(settings, make_traffic(number));
    epoll_event event{EPOLLIN, {.ptr = &connection}};
    epoll_ctl(poller, EPOLL_CTL_ADD, connection.link.descriptor(), &event);
  }
  for (Connection& connection : connections) connection.send_batch();

  const double duration = settings.number("seconds", 1);
  std::vector<double> latencies;
  latencies.reserve(static_cast<std::size_t>(1e6 * duration));
  run_for(0.3, poller, latencies);
  if (settings.count("flush", 0) != 0) Link(settings).send("flush_all noreply\r\n");
  const double cpu_before = seconds(server_cpu);
  const double operations = run_for(duration, poller, latencies);
  const double cpu = seconds(server_cpu) - cpu_before;
  std::ranges::sort(latencies);
  fmt::print(R"({{"ops_per_s":{:.0f},"ops_per_cpu_s":{:.0f},"p99_us":{:.0f},"max_us":{:.0f}}})"
             "\n",
             operations / duration, operations / cpu, latencies[latencies.size() * 99 / 100] * 1e6,
             latencies.back() * 1e6);
}

}  // namespace memlease::load
