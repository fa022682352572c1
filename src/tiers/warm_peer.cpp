#include "tiers/warm_peer.hpp"

#include "base/log.hpp"

namespace memlease {
namespace {

// Of deletes that the peer has not acknowledged: some 40,000 with keys of usual length.
constexpr std::size_t kMaxUnfinishedBytes = std::size_t{8} << 20;

}  // namespace

void WarmPeer::begin(std::function<void()> notify) {
  const Locked lock(mutex_);
  notify_ = std::move(notify);
  active_ = true;
}

void WarmPeer::end(std::string_view reason) {
  const Locked lock(mutex_);
  end_locked(reason);
}

void WarmPeer::end_locked(std::string_view reason) {
  if (!active_.exchange(false)) return;
  log::info("the warm-up has ended: {}", reason);
  notify_();
}

void WarmPeer::push(Request::Kind kind, std::string_view key) {
  if (requests_.empty()) notify_();
  requests_.push_back({kind, std::string(key)});
}

bool WarmPeer::start_fetch(std::string_view key, std::uint64_t /*hash*/) {
  const Locked lock(mutex_);
  if (active_) push(Request::kFetch, key);
  return active_;
}

void WarmPeer::forget(std::string_view key, std::uint64_t /*hash*/,
                      const std::shared_ptr<Countdown>& confirmation) {
  const Locked lock(mutex_);
  if (unfinished_bytes_ >= kMaxUnfinishedBytes)
    end_locked("the peer cannot keep up with the deletes");
  if (!active_) return;
  push(Request::kDelete, key);
  if (confirmation) confirmation->add();
  // The carrier keeps the request, and its line.
  unfinished_.push_back({confirmation, sizeof(Delete) + 2 * (sizeof(Request) + key.size())});
  charge_.set(unfinished_bytes_ += unfinished_.back().bytes);
}

// The peer may be memcached, which cannot delete by prefix. And a flush here must not empty it.
void WarmPeer::forget_prefix(std::string_view prefix) {
  end(prefix.empty() ? "the cache was flushed" : "a prefix was deleted");
}

std::vector<WarmPeer::Request> WarmPeer::take_requests() {
  const Locked lock(mutex_);
  return std::exchange(requests_, {});
}

void WarmPeer::finish_delete() {
  const Locked lock(mutex_);
  const Delete& oldest = unfinished_.front();
  if (oldest.confirmation) oldest.confirmation->finish_one();
  charge_.set(unfinished_bytes_ -= oldest.bytes);
  unfinished_.pop_front();
}

}  // namespace memlease
