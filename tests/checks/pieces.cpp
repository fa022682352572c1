#include "pieces.hpp"

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "random.hpp"
#include "violation.hpp"

namespace memlease::checks {
namespace {

constexpr std::size_t kStarts = 4096;
constexpr std::size_t kMaxPadding = 256 * 1024;

struct Header {
  std::uint64_t id;
  std::uint32_t padding;
  std::uint32_t check;
};

std::uint32_t check_of(std::string_view key, std::uint64_t id, std::size_t padding) {
  return static_cast<std::uint32_t>(hash_bytes(key, id * kMaxPadding + padding));
}

// Some of it looks like the protocol.
std::string make_pool() {
  Random random(0);
  std::string pool;
  while (pool.size() < kStarts + kMaxPadding) {
    pool += random.one_in(4) ? "\r\nEND\r\n" : std::to_string(random.next());
  }
  return pool;
}

std::string_view padding_of(const Header& header) {
  static const std::string pool = make_pool();
  return std::string_view(pool).substr(header.check % kStarts, header.padding);
}

}  // namespace

std::string make_piece(std::string_view key, std::uint64_t id, std::size_t padding) {
  const Header header{id, static_cast<std::uint32_t>(padding), check_of(key, id, padding)};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header)
      .append(padding_of(header));
}

std::vector<std::uint64_t> read_pieces(std::string_view key, std::string_view value) {
  std::vector<std::uint64_t> ids;
  do {
    require(value.size() >= sizeof(Header), "the value of {} is cut short", key);
    const auto header = load<Header>(value.data());
    value.remove_prefix(sizeof header);
    require(header.check == check_of(key, header.id, header.padding) &&
                value.starts_with(padding_of(header)),
            "the value of {} is not one that was written to it", key);
    value.remove_prefix(header.padding);
    ids.push_back(header.id);
  } while (!value.empty());
  return ids;
}

}  // namespace memlease::checks
