#include "invalidator/dispatcher.hpp"

#include <utility>

namespace memlease::invalidator {

Dispatcher::Dispatcher(const Config& config) : placement_(config) {
  for (const Address& address : placement_.servers()) outboxes_.emplace_back(address, config);
}

void Dispatcher::send(Invalidations invalidations) {
  std::vector<Invalidations> shares(outboxes_.size(),
                                    {.prefixes = std::move(invalidations.prefixes)});
  for (const std::string& key : invalidations.keys) {
    for (const std::size_t server : placement_.holders(key)) shares[server].keys.push_back(key);
  }
  const MarkPtr since = mark();
  for (std::size_t server = 0; server < shares.size(); ++server) {
    if (!shares[server].empty()) outboxes_[server].add(std::move(shares[server]), since);
  }
}

void Dispatcher::advance(Progress progress) {
  const std::lock_guard lock(mutex_);
  mark_ = std::make_shared<Mark>(Mark{mark_ ? mark_->sequence + 1 : 0, std::move(progress)});
}

Progress Dispatcher::sent() const { return mark()->progress; }

Progress Dispatcher::acknowledged() const {
  // The mark is read first: whatever came before it is in an outbox by then, or is delivered.
  MarkPtr oldest = mark();
  for (const Outbox& outbox : outboxes_) {
    MarkPtr owed = outbox.oldest();
    if (owed && owed->sequence < oldest->sequence) oldest = std::move(owed);
  }
  return oldest->progress;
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
