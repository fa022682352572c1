#include "rig.hpp"

namespace memlease::testing {

Rig::Rig(const CacheOptions& options, Duration unix_start)
    : clock(unix_start), cache(options, clock) {
  for (std::size_t thread = 0; thread <= options.threads; ++thread) {
    contexts_.push_back({executors_.emplace_back(cache, thread), host});
  }
  maintenance_.emplace(background());
}

Packer& Rig::packer() {
  if (packer_) return *packer_;
  Packer::Options options{cache.packer_thread(), cache.options.may_evict};
  if (packs_eagerly) options.reserve_percent = 100;
  return packer_.emplace(cache.store, cache.packing, options);
}

void Rig::pack() {
  while (packer().step(clock.now()) == Packer::Outcome::kBusy) {
  }
}

Peer::Peer(Rig& rig, std::size_t thread, Protocol protocol)
    : rig_(rig), session_(rig.context(thread), *this, protocol, 0) {}

std::string Peer::ask(std::string_view request) {
  input_ += request;
  return waiting() && request.empty() ? poll() : run();
}

std::string Peer::poll() {
  const bool due = waiting() && (woken_.exchange(false) || rig_.clock.now() >= session_.wake_at());
  return due ? run() : std::string();
}

std::string Peer::run() {
  std::string replies;
  std::string_view input = input_;
  do {
    const Session::Step step = session_.run(input, output_, {});
    input.remove_prefix(step.used);
    need_ = step.need;
    if (!session_.holds_output()) {
      replies += output_.take_string();
      session_.output_sent();
    }
  } while (need_ == Session::Need::kTurn);
  input_.erase(0, input_.size() - input.size());
  return replies;
}

}  // namespace memlease::testing
