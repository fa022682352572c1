#pragma once

#include <atomic>
#include <boost/intrusive/list_hook.hpp>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/value.hpp"

namespace memlease {

// A value that outlives its item, on its way to waiters. A small one is copied; a large one pinned.
class SharedValue {
 public:
  // Adds the copied bytes to `total` for as long as this lives.
  SharedValue(const Value& value, std::atomic<std::size_t>& total);
  ~SharedValue();
  SharedValue(const SharedValue&) = delete;
  SharedValue& operator=(const SharedValue&) = delete;

  Value value() const { return extents_.empty() ? Value(bytes_) : Value(extents_, size_); }

  std::uint32_t flags = 0;
  std::uint64_t cas = 0;
  Time expires = kNever;

 private:
  std::string bytes_;
  std::vector<Extent> extents_;
  std::vector<Pin> pins_;
  std::size_t size_;
  std::atomic<std::size_t>& total_;
};

// One request's place in one key's queue. While it is queued, the key's shard lock guards it.
struct Waiter : boost::intrusive::list_base_hook<> {
  enum class Wants : std::uint8_t {
    kValueOrLease,
    kValueOrAutoLease,
    kEndOfFetch,
  };

  class Listener {
   public:
    // The waiter has left the queue. Called on any thread, under the shard's lock.
    virtual void settled(const Waiter& waiter) = 0;
    // The time of the key's next change has moved.
    virtual void reschedule() = 0;

   protected:
    ~Listener() = default;
  };

  std::string key;
  std::uint64_t hash = 0;
  Listener* listener = nullptr;
  std::uint64_t arrival = 0;
  Wants wants = Wants::kValueOrLease;

  // It leaves with one of these, or with neither if it should just look again.
  std::uint64_t token = 0;
  std::shared_ptr<const SharedValue> value;
};

}  // namespace memlease
