// Times the invalidator between a real database and three servers. docs/invalidator.md has the
// method and the figures.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <fstream>
#include <thread>

#include "demo/invalidator_process.hpp"
#include "memlease/connection.hpp"
#include "support/daemon.hpp"

namespace memlease::demo {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kRows = 1'000'000;
constexpr int kSampleStep = 100;  // In a bulk update, one key in so many is cached.
constexpr int kBulkUpdates = 3;
constexpr int kCommits = 10'000;
constexpr auto kCommitInterval = 1ms;
constexpr auto kPollInterval = 100us;

double seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

class Bench {
 public:
  Bench(Product product, bool by_prefix)
      : counter_(by_prefix ? "prefix_deletes_total" : "deletes_total"),
        database_(DatabaseServer::make(product)),
        invalidator_(
            *database_,
            fmt::format("[clusters.main]\nservers = ['{}', '{}', '{}']\n", servers_[0].address(),
                        servers_[1].address(), servers_[2].address()),
            fmt::format("rules = [{{table = 'app.users', keys = ['user:{{id}}:{}']}}]",
                        by_prefix ? "*" : "card")) {
    database_->query("CREATE SCHEMA app");
    database_->query("CREATE TABLE app.users (id INT PRIMARY KEY, visits INT)");
    database_->query("INSERT INTO app.users SELECT n, 0 FROM " + database_->numbers(kRows));
    if (product == Product::kPostgres) {
      database_->query("CREATE PUBLICATION memlease FOR TABLE app.users");
    }
    invalidator_.start();
  }

  // Updates follow each other with no pause, so a follower that is too slow falls ever further
  // behind.
  void bulk_updates() {
    for (int id = kSampleStep; id <= kRows; id += kSampleStep) cache_.set(key(id), {"old"}, {});
    const double deletes_before = deletes(servers_.front());
    const double cpu_before = cpu_seconds(invalidator_.process().pid());
    const std::optional<pid_t> sender = log_sender();
    const double sender_before = sender ? cpu_seconds(*sender) : 0;
    const Clock::time_point start = Clock::now();
    for (int round = 0; round < kBulkUpdates; ++round) {
      database_->query("UPDATE app.users SET visits = visits + 1");
    }
    const Clock::time_point committed = Clock::now();
    constexpr double kChanges = double{kBulkUpdates} * kRows;
    for (const testing::Daemon& server : servers_) {
      while (deletes(server) - deletes_before < kChanges) std::this_thread::sleep_for(100ms);
    }
    const Clock::duration behind = Clock::now() - committed;
    invalidator_.catch_up();
    for (int id = kSampleStep; id <= kRows; id += kSampleStep) {
      if (cache_.get(key(id))) throw std::runtime_error(key(id) + " was not deleted");
    }
    fmt::print(
        "bulk: {} updates of {} rows took {:.2f} s each; the last key went {:.2f} s after the last "
        "commit; {:.2f} us of CPU a row; peak memory {:.1f} MB\n",
        kBulkUpdates, kRows, seconds(committed - start) / kBulkUpdates, seconds(behind),
        (cpu_seconds(invalidator_.process().pid()) - cpu_before) / kChanges * 1e6,
        peak_megabytes());
    if (!sender) return;
    fmt::print("the database's own sender took {:.2f} us of CPU a row\n",
               (cpu_seconds(*sender) - sender_before) / kChanges * 1e6);
  }

  // From the answer to a commit until a reader misses the key.
  void steady_commits() {
    for (int id = 1; id <= kCommits; ++id) cache_.set(key(id), {"old"}, {});
    std::vector<Clock::time_point> commit_times(kCommits);
    std::atomic<int> committed = 0;
    const Clock::time_point start = Clock::now();
    const std::jthread writer([&] {
      for (int done = 0; done < kCommits; ++done) {
        std::this_thread::sleep_until(start + done * kCommitInterval);
        database_->query(fmt::format("UPDATE app.users SET visits = -1 WHERE id = {}", done + 1));
        commit_times[done] = Clock::now();
        committed = done + 1;
        committed.notify_one();
      }
    });
    std::vector<double> delays;
    for (int done = 0; done < kCommits; ++done) {
      committed.wait(done);
      while (cache_.get(key(done + 1))) std::this_thread::sleep_for(kPollInterval);
      delays.push_back(1e3 * seconds(Clock::now() - commit_times[done]));
    }
    std::ranges::sort(delays);
    fmt::print(
        "steady: {:.0f} commits a second; key gone after {:.2f} ms (p50), {:.2f} ms (p99), "
        "{:.2f} ms (worst)\n",
        kCommits / seconds(commit_times.back() - start), delays[kCommits / 2],
        delays[kCommits * 99 / 100], delays.back());
  }

 private:
  static std::string key(int id) { return fmt::format("user:{}:card", id); }

  double deletes(const testing::Daemon& server) const {
    return invalidator_.metric(fmt::format("{}{{server=\"{}\"}}", counter_, server.address()));
  }

  // The process that decodes PostgreSQL's log.
  std::optional<pid_t> log_sender() {
    if (database_->product() != Product::kPostgres) return std::nullopt;
    return std::stoi(database_->value("SELECT active_pid FROM pg_replication_slots"));
  }

  static double cpu_seconds(pid_t process) {
    clockid_t clock{};
    timespec time{};
    clock_getcpuclockid(process, &clock);
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  double peak_megabytes() {
    std::ifstream status(fmt::format("/proc/{}/status", invalidator_.process().pid()));
    double kibibytes = NAN;
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> kibibytes;
    }
    return kibibytes * 1024 / 1e6;
  }

  const std::string counter_;
  std::unique_ptr<DatabaseServer> database_;
  std::array<testing::Daemon, 3> servers_;
  Connection cache_{Address::parse(servers_.back().address()), {.timeout = 30s}};
  InvalidatorProcess invalidator_;
};

}  // namespace
}  // namespace memlease::demo

int main(int argc, char** argv) try {
  const auto product = memlease::demo::parse_product(argc >= 2 ? argv[1] : "");
  const bool by_prefix = argc == 3 && argv[2] == std::string_view("--prefix");
  if (!product || argc != (by_prefix ? 3 : 2)) {
    fmt::print(stderr, "Usage: invalidator_bench mariadb|mysql|postgresql [--prefix]\n");
    return 2;
  }
  memlease::demo::Bench bench(*product, by_prefix);
  bench.steady_commits();
  bench.bulk_updates();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
