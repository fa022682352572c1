#include "store/waiter.hpp"

namespace memlease {

SharedValue::SharedValue(const Value& value, std::atomic<std::size_t>& total)
    : bytes_(value.bytes),
      extents_(value.extents.begin(), value.extents.end()),
      pins_(extents_.begin(), extents_.end()),
      size_(value.size),
      total_(total) {
  total_ += bytes_.size();
}

SharedValue::~SharedValue() { total_ -= bytes_.size(); }

}  // namespace memlease
