#include "store/upload_queue.hpp"

namespace memlease {

UploadQueue::Lane UploadQueue::pick_lane(const Ticket& ticket, bool has_arrived,
                                         std::size_t memory) const {
  const auto fits = [&](std::size_t taken, std::size_t share) {
    return taken == 0 || taken + ticket.size <= share;
  };
  if (&ticket == &waiting_.front() && fits(bytes_[kInTurn], memory / 8)) return kInTurn;
  if (!fits(bytes_[kInTurn] + bytes_[kArrived] + bytes_[kNewest], memory / 2)) return kNoLane;
  if (has_arrived && fits(bytes_[kArrived], memory / 16)) return kArrived;
  return &ticket == &waiting_.back() && bytes_[kNewest] == 0 ? kNewest : kNoLane;
}

bool UploadQueue::admit(Ticket& ticket, bool has_arrived, std::size_t memory) {
  if (ticket.lane != kNoLane) return true;
  const Locked lock(mutex_);
  if (!ticket.is_linked()) waiting_.push_back(ticket);
  ticket.lane = pick_lane(ticket, has_arrived, memory);
  if (ticket.lane == kNoLane) {
    has_waiters_ = true;
    return false;
  }
  bytes_[ticket.lane] += ticket.size;
  waiting_.erase(waiting_.iterator_to(ticket));
  wake_ends();
  return true;
}

void UploadQueue::leave(Ticket& ticket) {
  const Locked lock(mutex_);
  if (ticket.lane == kNoLane) {
    waiting_.erase(waiting_.iterator_to(ticket));
  } else {
    assert(bytes_[ticket.lane] >= ticket.size);
    bytes_[ticket.lane] -= ticket.size;
  }
  wake_ends();
}

void UploadQueue::wake_ends() {
  has_waiters_ = !waiting_.empty();
  if (waiting_.empty()) return;
  waiting_.front().waker.wake();
  if (bytes_[kNewest] == 0) waiting_.back().waker.wake();
}

bool UploadQueue::idle() const {
  const Locked lock(mutex_);
  return waiting_.empty() && bytes_ == decltype(bytes_){};
}

}  // namespace memlease
