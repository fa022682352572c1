#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace memlease::invalidator {

// MySQL's name for a transaction, which stays the same on every server.
struct Gtid {
  struct Origin {
    std::string uuid;  // 16 bytes.
    std::string tag;   // Mostly empty.

    auto operator<=>(const Origin&) const = default;
  };

  Origin origin;
  std::uint64_t number = 0;
};

class GtidSet {
 public:
  // Reads MySQL's text: "UUID:1-5:8:tag:1, UUID:3". Throws LogGap.
  static GtidSet parse(std::string_view text);

  std::string to_string() const;
  std::string encode() const;  // As a replica sends it.

  void add(const Gtid& gtid) { add(gtid.origin, gtid.number, gtid.number); }
  bool contains(const Gtid& gtid) const { return contains(gtid.origin, gtid.number, gtid.number); }
  bool contains(const GtidSet& other) const;
  GtidSet intersection(const GtidSet& other) const;
  void remove(const Gtid& gtid);

  bool operator==(const GtidSet&) const = default;

 private:
  // From the first number of each run to its last. Runs neither overlap nor touch.
  using Runs = std::map<std::uint64_t, std::uint64_t>;

  void add(const Gtid::Origin& origin, std::uint64_t first, std::uint64_t last);
  bool contains(const Gtid::Origin& origin, std::uint64_t first, std::uint64_t last) const;

  std::map<Gtid::Origin, Runs> runs_;  // None is empty.
};

}  // namespace memlease::invalidator
