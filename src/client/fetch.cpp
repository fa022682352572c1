#include "memlease/fetch.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "fills.hpp"
#include "lookup.hpp"
#include "markers.hpp"
#include "text.hpp"
#include "writes.hpp"

namespace memlease {

using namespace client;
using std::chrono::milliseconds;
using State = Lookup::State;

namespace {

// The servers' default. A fill that is refused after so long was probably too slow, not overtaken.
constexpr std::chrono::seconds kUsualLeaseTimeout{10};

bool may_be_filled(const Lookup& lookup) {
  return lookup.state == State::kGranted || lookup.state == State::kUnleased;
}

}  // namespace

class Fetch::Impl {
 public:
  Impl(std::shared_ptr<Fleet> fleet, std::span<const std::string_view> keys, Filling filling)
      : fleet_(std::move(fleet)),
        readout_(Readout::of(keys)),
        lookups_(readout_->lookups),
        is_unsure_(filling == Filling::kUnsure),
        wait_left_(fleet_->config().client.max_wait) {
    readout_->own_keys();
  }

  ~Impl() {
    if (process_ != process_tag()) return;  // The leases are the parent's.
    try {
      const Uninterrupted uninterrupted;
      std::vector<Fill> fills;
      for (const Lookup& lookup : lookups_) {
        if (lookup.state == State::kGranted) fills.push_back({&lookup});
      }
      if (!fills.empty()) send_fills(*fleet_, fills, is_unsure_ ? Note::kWrite : Note::kLeave);
    } catch (const std::exception& error) {
      fleet_->log(std::string("leases are left to time out: ") + error.what());
    }
  }

  std::span<const std::size_t> next(Wait wait) {
    if (!step_.empty()) settle({});
    if (wait == Wait::kNever) wait_left_ = {};
    if (paused_at_) {
      wait_left_ -= Clock::now() - *std::exchange(paused_at_, std::nullopt);
      if (wait == Wait::kNo || is_out_of_time()) turn(State::kHot, State::kUnasked);
    }
    while (true) {
      look_up(*fleet_, *readout_, Question::kLeaseGet);
      if (is_out_of_time()) turn(State::kHot, State::kMiss);
      if (is_unsure_) heed_notes(State::kHot);
      if (choose_step()) return step_;
      const auto hot = std::ranges::find(lookups_, State::kHot, &Lookup::state);
      if (hot == lookups_.end()) return {};
      if (wait == Wait::kNo) {
        paused_at_ = Clock::now();
        return {};
      }
      wait_on(*hot->node);
      if (is_unsure_) heed_notes(State::kGranted);
      // Out of time: look once more, since the other servers' keys may be filled by now.
      if (is_out_of_time()) turn(State::kHot, State::kUnasked);
    }
  }

  std::size_t fill(std::span<const Loaded> values) {
    if (values.size() != step_.size()) {
      throw std::length_error("the loader returned " + std::to_string(values.size()) +
                              " values for " + std::to_string(step_.size()) + " keys");
    }
    return settle(values);
  }

  // Ends the step, for every lookup of its keys. With no `values`, gives their leases back.
  std::size_t settle(std::span<const Loaded> values) {
    std::unordered_map<std::string_view, const Loaded*> loaded;
    for (std::size_t i = 0; i < step_.size(); ++i) {
      loaded.emplace(lookups_[step_[i]].key, values.empty() ? nullptr : &values[i]);
    }
    std::vector<std::pair<Lookup*, const Loaded*>> answers;
    std::vector<Fill> fills;
    for (Lookup& lookup : lookups_) {
      const auto found = loaded.find(lookup.key);
      if (lookup.state == State::kHit || found == loaded.end()) continue;
      answers.emplace_back(&lookup, found->second);
      if (may_be_filled(lookup)) fills.push_back({&lookup, found->second});
    }
    const std::size_t stored =
        send_fills(*fleet_, fills, is_unsure_ && !values.empty() ? Note::kErase : Note::kLeave);
    if (!values.empty() && stored < fills.size()) report_if_slow(*fills.front().lookup);
    for (const auto& [lookup, value] : answers) record(*lookup, value);
    step_.clear();
    return stored;
  }

  void reject(std::size_t index) {
    Lookup& lookup = lookups_.at(index);
    if (lookup.state != State::kHit) return;
    lookup.reset();
    if (std::exchange(lookup.was_rejected, true)) {
      lookup.state = State::kMiss;
    } else {
      // A server that misses this delete is not read again until it has had it.
      static_cast<void>(remove_everywhere(*fleet_, {&lookup.key, 1}));
    }
  }

  const Readout& readout() const { return *readout_; }
  Source source() const { return source_; }

 private:
  bool is_out_of_time() const { return wait_left_ <= Clock::duration::zero(); }

  void turn(State from, State to) {
    for (Lookup& lookup : lookups_) {
      if (lookup.state == from) lookup.state = to;
    }
  }

  // A lease that came by waiting is passed on at once, which frees the whole queue.
  void heed_notes(State state) {
    for (Lookup& lookup : lookups_) {
      if (lookup.state != state || !has_note(lookup)) continue;
      const Fill unfilled{&lookup};
      if (state == State::kGranted) send_fills(*fleet_, {&unfilled, 1}, Note::kLeave);
      lookup.state = State::kMiss;
    }
  }

  void wait_on(Node& node) {
    if (!node.readable()) return turn(State::kHot, State::kUnasked);
    const std::size_t window = fleet_->config().client.window;
    std::vector<Request> requests;
    for (std::size_t i = 0; i < lookups_.size() && requests.size() < window; ++i) {
      if (lookups_[i].state == State::kHot && lookups_[i].node == &node) {
        requests.push_back({&node, i});
      }
    }
    const Clock::time_point start = Clock::now();
    const auto limit = std::chrono::ceil<milliseconds>(wait_left_);
    ask(*readout_, requests, Question::kLeaseWait, window, limit);

    // A server may decline to hold the request. Do not spin on it.
    const auto still_hot = [this](Request each) {
      return lookups_[each.item].state == State::kHot;
    };
    if (std::ranges::all_of(requests, still_hot)) {
      std::this_thread::sleep_until(start + std::min(limit, milliseconds(10)));
    }
    wait_left_ -= Clock::now() - start;
  }

  // Picks the missing keys of one source, the local one first. Returns whether there are any.
  bool choose_step() {
    const auto is_missing = [](const Lookup& lookup) {
      return lookup.state == State::kMiss || may_be_filled(lookup);
    };
    if (std::ranges::none_of(lookups_, is_missing)) return false;

    std::unordered_set<std::string_view> seen;
    std::vector<std::string_view> keys;
    std::vector<std::size_t> indexes;
    for (std::size_t i = 0; i < lookups_.size(); ++i) {
      if (!is_missing(lookups_[i]) || !seen.insert(lookups_[i].key).second) continue;
      keys.push_back(lookups_[i].key);
      indexes.push_back(i);
    }
    const std::vector<Source> sources = choose_sources(*fleet_, keys);
    source_ = std::ranges::min(sources);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (sources[i] == source_) step_.push_back(indexes[i]);
    }
    step_started_ = Clock::now();
    return true;
  }

  void record(Lookup& lookup, const Loaded* loaded) {
    lookup.reset();
    lookup.state = State::kLoaded;
    if (loaded == nullptr || !loaded->value) return;
    Inbox& inbox = readout_->inbox;
    lookup.offset = inbox.size();
    lookup.size = loaded->value->size();
    lookup.flags = loaded->flags;
    lookup.has_value = true;
    inbox.append(*loaded->value);
    inbox.consume(inbox.unread().size());
  }

  void report_if_slow(const Lookup& lookup) const {
    const auto taken = std::chrono::floor<std::chrono::seconds>(Clock::now() - step_started_);
    if (taken < kUsualLeaseTimeout) return;
    fleet_->log(lookup.node->about(quote(lookup.key) + " took " + std::to_string(taken.count()) +
                                   " s to load and was not kept; is --lease-timeout longer?"));
  }

  const std::shared_ptr<Fleet> fleet_;
  const ReadoutPtr readout_;
  std::vector<Lookup>& lookups_;
  const bool is_unsure_;
  const unsigned process_ = process_tag();

  Clock::duration wait_left_;
  std::optional<Clock::time_point> paused_at_;  // When next() declined to wait.

  std::vector<std::size_t> step_;  // What next() returned, until it is settled.
  Source source_ = Source::kLocal;
  Clock::time_point step_started_;
};

Fetch::Fetch(Client& client, std::span<const std::string_view> keys, Filling filling)
    : impl_(std::make_unique<Impl>(client.fleet_, keys, filling)) {}
Fetch::Fetch(Fetch&&) noexcept = default;
Fetch& Fetch::operator=(Fetch&&) noexcept = default;
Fetch::~Fetch() = default;

std::span<const std::size_t> Fetch::next(Wait wait) { return impl_->next(wait); }
std::size_t Fetch::fill(std::span<const Loaded> values) { return impl_->fill(values); }
void Fetch::give_back() { impl_->settle({}); }
void Fetch::reject(std::size_t index) { impl_->reject(index); }
Source Fetch::source() const { return impl_->source(); }
std::size_t Fetch::size() const { return impl_->readout().lookups.size(); }

bool Fetch::pending() const {
  return std::ranges::count(impl_->readout().lookups, State::kHot, &Lookup::state) > 0;
}

std::string_view Fetch::key(std::size_t index) const {
  return impl_->readout().lookups.at(index).key;
}

bool Fetch::is_hit(std::size_t index) const {
  return impl_->readout().lookups.at(index).state == State::kHit;
}

bool Fetch::may_fill(std::size_t index) const {
  return may_be_filled(impl_->readout().lookups.at(index));
}

std::optional<ItemView> Fetch::operator[](std::size_t index) const {
  return impl_->readout().item(index);
}

}  // namespace memlease
