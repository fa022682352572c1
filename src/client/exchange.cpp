#include "exchange.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace memlease::client {
namespace {

// One server's share of a window.
struct Job {
  std::span<const Request> requests;
  std::unique_ptr<Channel> channel;  // None once it has failed.
  bool is_stale = false;             // The channel had been closed while idle: use a new one.

  Node& node() const { return *requests.front().node; }
};

// Keeps each server's requests in order. A comparison sort would take several times as long, on
// branches that no processor can predict.
void group_by_node(std::span<Request> requests) {
  std::vector<Request> rest(requests.begin(), requests.end());
  auto grouped = requests.begin();
  for (std::size_t left = rest.size(); left > 0;) {
    const Node* const node = rest.front().node;
    const std::size_t count = std::exchange(left, 0);
    for (std::size_t i = 0; i < count; ++i) {
      const Request request = rest[i];
      const bool matches = request.node == node;
      *grouped = rest[left] = request;
      grouped += matches ? 1 : 0;
      left += matches ? 0 : 1;
    }
  }
}

class Exchange {
 public:
  Exchange(const Step& write, const Step& read, std::chrono::milliseconds patience)
      : write_(write), read_(read), patience_(patience) {}

  void run_window(std::span<Request> requests) {
    if (requests.size() == 1) {
      Job job{.requests = requests};
      return run_jobs({&job, 1});
    }
    std::vector<Job> jobs = split_by_node(requests);
    run_jobs(jobs);
  }

  std::vector<Failure> take_failures() { return std::move(failures_); }

 private:
  void run_jobs(std::span<Job> jobs) {
    for (Job& job : jobs) {
      if (failure_of(job.node()) == nullptr) {
        attempt(job, [&] { job.channel = job.node().borrow(); });
      } else {
        record_failure(job, {});
      }
    }
    converse(jobs);

    for (Job& job : jobs) {
      if (job.is_stale) attempt(job, [&] { job.channel = job.node().connect(); });
    }
    converse(jobs);
  }

  static std::vector<Job> split_by_node(std::span<Request> requests) {
    if (!std::ranges::is_sorted(requests, {}, &Request::node)) group_by_node(requests);
    std::vector<Job> jobs;
    for (auto first = requests.begin(); first != requests.end();) {
      const auto last = std::find_if(
          first, requests.end(), [first](const Request& each) { return each.node != first->node; });
      jobs.push_back({.requests = {std::exchange(first, last), last}});
    }
    return jobs;
  }

  void converse(std::span<Job> jobs) {
    for (Job& job : jobs) {
      if (!job.channel) continue;
      attempt(job, [&] {
        write_(*job.channel, job.requests);
        job.channel->flush(patience_);
      });
    }
    for (Job& job : jobs) {
      if (!job.channel) continue;
      attempt(job, [&] {
        read_(*job.channel, job.requests);
        job.channel->finish();
        job.node().give_back(std::move(job.channel));
      });
    }
  }

  template <typename Action>
  void attempt(Job& job, const Action& action) {
    try {
      action();
    } catch (const ServerError& error) {
      job.is_stale = job.channel && job.channel->was_stale(error);
      job.channel.reset();
      if (job.is_stale) return;
      job.node().fail(error.what());
      record_failure(job, error.what());
    }
  }

  Failure* failure_of(Node& node) {
    const auto found = std::ranges::find(failures_, &node, &Failure::node);
    return found == failures_.end() ? nullptr : &*found;
  }

  void record_failure(const Job& job, const std::string& reason) {
    Failure* failure = failure_of(job.node());
    if (failure == nullptr) failure = &failures_.emplace_back(Failure{&job.node(), reason});
    for (const Request& request : job.requests) failure->items.push_back(request.item);
  }

  const Step& write_;
  const Step& read_;
  const std::chrono::milliseconds patience_;
  std::vector<Failure> failures_;
};

}  // namespace

std::vector<Failure> exchange(std::span<Request> requests, std::size_t window, const Step& write,
                              const Step& read, std::chrono::milliseconds patience) {
  Exchange exchange(write, read, patience);
  for (std::span<Request> rest = requests; !rest.empty();) {
    const std::size_t count = std::min(window, rest.size());
    exchange.run_window(rest.first(count));
    rest = rest.subspan(count);
  }
  return exchange.take_failures();
}

}  // namespace memlease::client
