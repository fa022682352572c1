#include "engine/warm_up.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace memlease {

void WarmUp::begin(std::function<void()> notify) {
  const std::lock_guard lock(mutex_);
  notify_ = std::move(notify);
  active_ = true;
}

void WarmUp::end(std::string_view reason) {
  const std::lock_guard lock(mutex_);
  end_locked(reason);
}

void WarmUp::end_locked(std::string_view reason) {
  if (!active_.exchange(false)) return;
  log::info("the warm-up has ended: {}", reason);
  notify_();
}

void WarmUp::push(Request::Kind kind, std::string_view key) {
  if (requests_.empty()) notify_();
  requests_.push_back({kind, std::string(key)});
}

bool WarmUp::queue_fetch(std::string_view key) {
  const std::lock_guard lock(mutex_);
  if (!active_ || requests_.size() >= kMaxQueued) return false;
  push(Request::kFetch, key);
  return true;
}

WarmUp::Ticket WarmUp::queue_delete(std::string_view key) {
  const std::lock_guard lock(mutex_);
  if (queued_ - finished_ >= kMaxQueued) end_locked("the peer cannot keep up with the deletes");
  if (!active_) return 0;
  push(Request::kDelete, key);
  return ++queued_;
}

bool WarmUp::delivered(Ticket ticket, Waker& waker) {
  const std::lock_guard lock(mutex_);
  if (ticket <= finished_) return true;
  const std::pair entry(ticket, &waker);
  if (std::ranges::find(waiting_, entry) == waiting_.end()) waiting_.push_back(entry);
  return false;
}

void WarmUp::forget(Waker& waker) {
  const std::lock_guard lock(mutex_);
  std::erase_if(waiting_, [&](const auto& entry) { return entry.second == &waker; });
}

std::vector<WarmUp::Request> WarmUp::take_requests() {
  const std::lock_guard lock(mutex_);
  return std::exchange(requests_, {});
}

void WarmUp::finish_deletes(std::size_t deletes) {
  const std::lock_guard lock(mutex_);
  finished_ += deletes;
  std::erase_if(waiting_, [&](const auto& entry) {
    if (entry.first <= finished_) entry.second->wake();
    return entry.first <= finished_;
  });
}

}  // namespace memlease
