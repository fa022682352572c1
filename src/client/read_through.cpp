#include "read_through.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "markers.hpp"
#include "wire.hpp"

namespace memlease::client {
namespace {

using std::chrono::milliseconds;
using State = Lookup::State;

class ReadThrough {
 public:
  ReadThrough(Fleet& fleet, std::span<Lookup> lookups, std::int64_t exptime,
              const BatchLoader& loader)
      : fleet_(fleet),
        options_(fleet.config().client),
        lookups_(lookups),
        exptime_(exptime),
        loader_(loader),
        wait_left_(options_.max_wait) {}

  void run() {
    while (true) {
      look_up(fleet_, lookups_, "lease-get");
      if (wait_left_ <= Clock::duration::zero()) turn(State::kHot, State::kMiss);
      load_or_give_back();
      const auto hot = std::ranges::find(lookups_, State::kHot, &Lookup::state);
      if (hot == lookups_.end()) return;
      wait_on(*hot->node);
      // Out of time: look once more, since the other servers' keys may be filled by now.
      if (wait_left_ <= Clock::duration::zero()) turn(State::kHot, State::kUnasked);
    }
  }

 private:
  void turn(State from, State to) {
    for (Lookup& lookup : lookups_) {
      if (lookup.state == from) lookup.state = to;
    }
  }

  void wait_on(Node& node) {
    if (!node.readable()) return turn(State::kHot, State::kUnasked);
    std::vector<Request> requests;
    for (std::size_t i = 0; i < lookups_.size() && requests.size() < options_.window; ++i) {
      if (lookups_[i].state == State::kHot && lookups_[i].node == &node) {
        requests.push_back({&node, i});
      }
    }
    const Clock::time_point start = Clock::now();
    const auto limit = std::chrono::ceil<milliseconds>(wait_left_);
    ask(lookups_, requests, "lease-wait " + std::to_string(limit.count()), options_.window, limit);

    // A server may decline to hold the request. Do not spin on it.
    const auto still_hot = [this](Request each) {
      return lookups_[each.item].state == State::kHot;
    };
    if (std::ranges::all_of(requests, still_hot)) {
      std::this_thread::sleep_until(start + std::min(limit, milliseconds(10)));
    }
    wait_left_ -= Clock::now() - start;
  }

  void load_or_give_back() {
    try {
      load_missing();
    } catch (...) {
      settle_leases(State::kGranted);
      throw;
    }
  }

  void load_missing() {
    std::vector<std::string> keys;
    for (const Lookup& lookup : lookups_) {
      if (lookup.state == State::kGranted || lookup.state == State::kMiss) {
        keys.emplace_back(lookup.key);
      }
    }
    if (keys.empty()) return;
    drop_repeats(keys);

    const std::vector<Source> sources = choose_sources(fleet_, keys);
    for (const Source source : {Source::kLocal, Source::kPrimary}) {
      std::vector<std::string> share;
      for (std::size_t i = 0; i < keys.size(); ++i) {
        if (sources[i] == source) share.push_back(keys[i]);
      }
      if (!share.empty()) load(share, source);
    }
  }

  static void drop_repeats(std::vector<std::string>& keys) {
    std::unordered_set<std::string> seen;
    std::erase_if(keys, [&seen](const std::string& key) { return !seen.insert(key).second; });
  }

  void load(const std::vector<std::string>& keys, Source source) {
    const std::vector<Value> values = loader_(keys, source);
    if (values.size() != keys.size()) {
      throw std::length_error("the loader returned " + std::to_string(values.size()) +
                              " values for " + std::to_string(keys.size()) + " keys");
    }
    std::unordered_map<std::string_view, const Value*> loaded;
    for (std::size_t i = 0; i < keys.size(); ++i) loaded.emplace(keys[i], &values[i]);
    for (Lookup& lookup : lookups_) {
      const auto found = loaded.find(lookup.key);
      if (lookup.state == State::kDone || found == loaded.end()) continue;
      lookup.value = *found->second;
      lookup.state = State::kDone;
    }
    settle_leases(State::kDone);
  }

  // Brings back each lease held for a lookup in `state`, to the server that granted it and no
  // other. A fill that fails or is refused needs nothing more: the cache stays empty.
  void settle_leases(State state) {
    std::vector<Request> requests;
    for (std::size_t i = 0; i < lookups_.size(); ++i) {
      if (lookups_[i].state == state && lookups_[i].token > kHotMissToken) {
        requests.push_back({lookups_[i].node, i});
      }
    }
    const auto write = [this](Channel& channel, std::span<const Request> share) {
      for (const Request& request : share) write_storage(channel, fill_for(lookups_[request.item]));
    };
    const auto read = [](Channel& channel, std::span<const Request> share) {
      for (std::size_t i = 0; i < share.size(); ++i) read_storage_refusal(channel);
    };
    exchange(requests, options_.window, write, read);
    for (const Request& request : requests) lookups_[request.item].token = 0;
  }

  Storage fill_for(const Lookup& lookup) const {
    Storage fill{.key = lookup.key, .exptime = kExpired, .token = lookup.token};
    if (lookup.value) {
      fill.value = *lookup.value;
      fill.exptime = exptime_;
    } else if (lookup.state == State::kDone && options_.absent_ttl.count() > 0) {
      fill.flags = kAbsentFlags;
      fill.exptime = to_exptime(options_.absent_ttl);
      if (exptime_ != 0) fill.exptime = std::min(fill.exptime, exptime_);
    }
    return fill;
  }

  Fleet& fleet_;
  const ClientOptions& options_;
  const std::span<Lookup> lookups_;
  const std::int64_t exptime_;
  const BatchLoader& loader_;
  Clock::duration wait_left_;
};

}  // namespace

void read_through(Fleet& fleet, std::span<Lookup> lookups, std::chrono::seconds ttl,
                  const BatchLoader& loader) {
  ReadThrough(fleet, lookups, to_exptime(ttl), loader).run();
}

}  // namespace memlease::client
