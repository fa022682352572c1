#include "leases/waiter.hpp"

namespace memlease {

SharedOffer::SharedOffer(const Offer& offer, Budget& budget)
    : bytes_(offer.value.bytes),
      extents_(offer.value.extents.begin(), offer.value.extents.end()),
      pins_(extents_.begin(), extents_.end()),
      offer_(offer),
      budget_(budget) {
  offer_.value = extents_.empty() ? Value(bytes_) : Value(extents_, offer.value.size);
  budget_.take(heap_bytes());
}

std::size_t SharedOffer::heap_bytes() const {
  return sizeof *this + bytes_.size() + extents_.size() * (sizeof(Extent) + sizeof(Pin));
}

}  // namespace memlease
