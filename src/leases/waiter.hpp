#pragma once

#include <boost/intrusive/list_hook.hpp>
#include <memory>
#include <string>
#include <vector>

#include "base/budget.hpp"
#include "base/clock.hpp"
#include "base/value.hpp"

namespace memlease {

// A value that a write brought, which waiters may be answered with.
struct Offer {
  Value value;
  std::uint32_t flags = 0;
  std::uint64_t cas = 0;
  Time expires = kNever;
};

// An offer that outlives its write, on its way to waiters. A small value is copied, and a large one
// pinned.
class SharedOffer {
 public:
  // The copy is charged to `budget` for as long as this lives.
  SharedOffer(const Offer& offer, Budget& budget);
  ~SharedOffer() { budget_.give_back(heap_bytes()); }
  SharedOffer(const SharedOffer&) = delete;
  SharedOffer& operator=(const SharedOffer&) = delete;

  const Offer& offer() const { return offer_; }

 private:
  std::size_t heap_bytes() const;

  std::string bytes_;
  std::vector<Extent> extents_;
  std::vector<Pin> pins_;
  Offer offer_;
  Budget& budget_;
};

struct LeaseEntry;

// One request's place in one key's queue. While it is queued, the key's lease table guards it.
struct Waiter : boost::intrusive::list_base_hook<> {
  class Listener {
   public:
    // The waiter has left the queue. Called on any thread, under the table's lock.
    virtual void settled(const Waiter& waiter) = 0;
    // The time of the key's next change has moved.
    virtual void reschedule() = 0;

   protected:
    ~Listener() = default;
  };

  Listener* listener = nullptr;
  std::uint64_t hash = 0;
  std::uint32_t position = 0;  // Of the key, in its request.
  bool automatic = false;
  LeaseEntry* entry = nullptr;  // While it is queued.
  std::uint64_t arrival = 0;

  // It leaves with one of these, or with neither if it should just look again.
  std::uint64_t token = 0;
  std::shared_ptr<const SharedOffer> value;
};

}  // namespace memlease
