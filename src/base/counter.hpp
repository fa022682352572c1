#pragma once

#include <atomic>
#include <cstdint>

namespace memlease {

// A number that one thread at a time changes, at the cost of a plain add, and any thread may read.
class Counter {
 public:
  std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }
  void set(std::uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount = 1) { set(get() + amount); }
  void subtract(std::uint64_t amount = 1) { set(get() - amount); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

// Lowers `value` to `bound`, unless it is there already.
template <typename T>
void lower_to(std::atomic<T>& value, T bound) {
  T seen = value.load();
  while (bound < seen && !value.compare_exchange_weak(seen, bound)) {
  }
}

template <typename T>
void raise_to(std::atomic<T>& value, T bound) {
  T seen = value.load();
  while (bound > seen && !value.compare_exchange_weak(seen, bound)) {
  }
}

}  // namespace memlease
