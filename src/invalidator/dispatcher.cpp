#include "invalidator/dispatcher.hpp"

#include <utility>

#include "invalidator/translator.hpp"

namespace memlease::invalidator {

Dispatcher::Dispatcher(const Config& config, const Rules& rules, Position start, Status& status)
    : status_(status),
      placement_(config),
      mark_(std::make_shared<Mark>(Mark{0, std::move(start), kNever})) {
  const Invalidations everything = all_keys_of(rules, rules.tables());
  for (const Address& address : placement_.servers()) {
    outboxes_.emplace_back(address, config, everything.prefixes);
  }
}

void Dispatcher::send(Invalidations invalidations) {
  std::vector<std::vector<std::string>> shares(outboxes_.size());
  for (const std::string& key : invalidations.keys) {
    for (const std::size_t server : placement_.holders(key)) shares[server].push_back(key);
  }
  const MarkPtr since = mark();
  for (std::size_t server = 0; server < shares.size(); ++server) {
    Invalidations share{std::move(shares[server]), invalidations.prefixes};
    if (!share.empty()) outboxes_[server].add(std::move(share), since);
  }
}

void Dispatcher::advance(Position position, std::optional<Clock::time_point> as_of) {
  if (as_of) status_.read_as_of = *as_of;
  const std::lock_guard lock(mutex_);
  mark_ = std::make_shared<Mark>(
      Mark{mark_->sequence + 1, std::move(position), as_of.value_or(mark_->as_of)});
}

void Dispatcher::send_unlogged(const Invalidations& invalidations, const std::string& only_to) {
  if (invalidations.empty()) return;
  for (Outbox& outbox : outboxes_) {
    if (only_to.empty() || outbox.status().address == only_to) outbox.add(invalidations, nullptr);
  }
}

Dispatcher::Acknowledged Dispatcher::acknowledged() const {
  // The mark is read first: whatever came before it is in an outbox by then, or is delivered.
  Acknowledged result{.mark = *mark()};
  for (const Outbox& outbox : outboxes_) {
    const Debt debt = outbox.debt();
    if (debt.clear) result.behind.insert(outbox.status().address);
    if (debt.reread_from && debt.reread_from->sequence < result.mark.sequence) {
      result.mark = *debt.reread_from;
    }
  }
  return result;
}

std::vector<ServerStatus> Dispatcher::servers() const {
  std::vector<ServerStatus> servers;
  servers.reserve(outboxes_.size());
  for (const Outbox& outbox : outboxes_) servers.push_back(outbox.status());
  return servers;
}

void Dispatcher::finish() {
  for (Outbox& outbox : outboxes_) outbox.finish();
  for (Outbox& outbox : outboxes_) outbox.join();
}

MarkPtr Dispatcher::mark() const {
  const std::lock_guard lock(mutex_);
  return mark_;
}

}  // namespace memlease::invalidator
