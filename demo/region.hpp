#pragma once

#include <array>
#include <string>
#include <vector>

#include "memlease/client.hpp"
#include "support/daemon.hpp"

namespace memlease::demo {

// Which of the optional parts a region has.
struct Parts {
  bool gutter = false;
  bool warm_up = false;  // East's servers warm from west's.
  bool markers = false;
};

// Two clusters of empty memleased servers, east with two and west with one, and a client of each.
class Region {
 public:
  explicit Region(const Parts& parts = {});

  Client& east() { return east_client_; }
  Client& west() { return west_client_; }
  testing::Daemon& east_server() { return east_.front(); }

  std::string pool_file() const;

 private:
  testing::Daemon start_east_server() const;
  Client client_of(const std::string& cluster) const;

  Parts parts_;
  testing::Daemon west_;
  std::array<testing::Daemon, 2> east_;
  testing::Daemon gutter_;
  testing::Daemon markers_;
  Client east_client_;
  Client west_client_;
};

}  // namespace memlease::demo
