#pragma once

#include <array>
#include <atomic>
#include <boost/intrusive/list.hpp>

#include "base/lock.hpp"
#include "base/waker.hpp"

namespace memlease {

// Decides which large values may take item memory while they are still on the network. Thread-safe.
//
// 1. Uploads share an eighth of the memory in the order that they came, so none starves.
// 2. One whose bytes have all reached the machine needs no turn, since it cannot stall.
// 3. Nor does the newest, one at a time. So a value too large for the kernel to buffer still gets
//    past a crowd of stalled ones.
class UploadQueue {
 public:
  enum Lane : std::uint8_t { kInTurn, kArrived, kNewest, kNoLane };

  // One upload's place. It belongs to one thread, and must leave() before it ends.
  struct Ticket : boost::intrusive::list_base_hook<> {
    Ticket(std::size_t value_size, Waker& owner) : size(value_size), waker(owner) {}

    const std::size_t size;
    Waker& waker;
    Lane lane = kNoLane;
  };

  // If it fails, the ticket is in the queue, and is woken when it is worth asking again.
  bool admit(Ticket& ticket, bool has_arrived, std::size_t memory);
  void leave(Ticket& ticket);

  bool has_waiters() const { return has_waiters_; }
  bool idle() const;

 private:
  Lane pick_lane(const Ticket& ticket, bool has_arrived, std::size_t memory) const REQUIRES(mutex_);
  void wake_ends() REQUIRES(mutex_);

  mutable Mutex mutex_;
  boost::intrusive::list<Ticket> waiting_ GUARDED_BY(mutex_);
  std::array<std::size_t, kNoLane> bytes_ GUARDED_BY(mutex_) = {};
  std::atomic<bool> has_waiters_ = false;
};

}  // namespace memlease
