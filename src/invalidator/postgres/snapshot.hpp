#pragma once

#include <string_view>
#include <vector>

#include "invalidator/postgres/pgoutput.hpp"

namespace memlease::invalidator {

// Which committed transactions a reader could see at one time. A commit can be decoded long before
// that, and pg_xact_status() may say "committed" too early as well.
class Snapshot {
 public:
  // Reads the text of pg_current_snapshot(): "xmin:xmax:xip,xip". Throws LogGap.
  explicit Snapshot(std::string_view text);

  bool shows(Xid committed) const;

 private:
  Xid first_unfinished_;  // It and all later ones are hidden.
  std::vector<Xid> running_;
};

}  // namespace memlease::invalidator
