#include "invalidator/postgres/snapshot.hpp"

#include <algorithm>

#include "invalidator/errors.hpp"
#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

// The log has only the low 32 bits of an id.
Xid parse_xid(std::string_view digits) {
  const std::optional<std::uint64_t> number = to_number(digits);
  if (!number) throw LogGap("a snapshot is malformed");
  return static_cast<Xid>(*number);
}

}  // namespace

Snapshot::Snapshot(std::string_view text) {
  take_until(text, ':');
  first_unfinished_ = parse_xid(take_until(text, ':'));
  while (!text.empty()) running_.push_back(parse_xid(take_until(text, ',')));
}

bool Snapshot::shows(Xid committed) const {
  return static_cast<std::int32_t>(committed - first_unfinished_) < 0 &&
         std::ranges::find(running_, committed) == running_.end();
}

}  // namespace memlease::invalidator
