#include "invalidator/service.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "invalidator/checks.hpp"
#include "invalidator/log.hpp"

namespace memlease::invalidator {

Service::Service(const Config& config, Source& source, const Translator& translator,
                 StateFile& state_file, Status& status)
    : source_(source),
      translator_(translator),
      state_file_(state_file),
      status_(status),
      state_(state_file.saved().value_or(State())),
      dispatcher_(config, translator.rules(), state_.position, status),
      follower_(source, translator, dispatcher_, status) {}

void Service::remember(const Faults& faults) {
  faults_.exchange(faults);
  state_.unseen.merge(unseen_tables(faults));
  if (state_file_.saved()) state_file_.save(state_);
}

void Service::start(bool from_now) {
  const Rules& rules = translator_.rules();
  for (const std::string& server : state_.behind) {
    log_warning(server + " missed invalidations in the last run; clearing every table from it");
    dispatcher_.send_unlogged(all_keys_of(rules, rules.tables()), server);
  }
  following_.emplace([this, start = state_.position, from_now](const std::stop_token& stop) {
    follower_.run(start, from_now, stop);
  });
  checking_.emplace([this](const std::stop_token& stop) { keep_checking(source_, faults_, stop); });
}

bool Service::tend() {
  const Faults faults = faults_.get();
  clear_mended(unseen_tables(faults));
  try {
    save();
  } catch (const std::runtime_error& error) {  // That only means more to do at the next start.
    ++status_.save_failures;
    log_recurring("save", error.what());
  }
  source_.release(state_.position);
  return !following_->has_ended() && !checking_->has_ended() &&
         std::ranges::count(faults, Fault::Weight::kFatal, &Fault::weight) == 0;
}

std::vector<std::string> Service::refusals() const {
  std::vector<std::string> refusals;
  for (const Fault& fault : faults_.get()) {
    if (fault.weight == Fault::Weight::kBlind || fault.weight == Fault::Weight::kFatal) {
      refusals.push_back(fault.text);
    }
  }
  if (std::string refusal = follower_.refusal(); !refusal.empty()) {
    refusals.push_back(std::move(refusal));
  }
  for (const ServerStatus& server : dispatcher_.servers()) {
    if (server.refuses) refusals.push_back(server.error);
  }
  return refusals;
}

void Service::stop() {
  following_->stop();
  checking_->stop();
  dispatcher_.finish();
  state_.unseen.merge(unseen_tables(faults_.get()));
  save();
  following_->rethrow();
  checking_->rethrow();
}

std::string Service::health() const {
  return render_health(status_, dispatcher_.servers(), refusals());
}

std::string Service::metrics() const {
  return render_metrics(status_, dispatcher_.servers(), health().empty());
}

void Service::clear_mended(const Tables& unseen_now) {
  Tables mended;
  std::ranges::set_difference(state_.unseen, unseen_now, std::inserter(mended, mended.end()));
  Invalidations keys;
  translator_.clear(mended, {Cause::kUnseen, "changes were hidden from the log until now"}, keys);
  dispatcher_.send_unlogged(keys);
  state_.unseen = unseen_now;
}

void Service::save() {
  auto [mark, behind] = dispatcher_.acknowledged();
  state_.position = std::move(mark.position);
  state_.behind = std::move(behind);
  if (!state_.position.empty()) state_file_.save(state_);
  if (state_.behind.empty() && state_.unseen.empty()) status_.settled_as_of = mark.as_of;
}

}  // namespace memlease::invalidator
