#include "locator.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "memlease/key.hpp"
#include "ring.hpp"

namespace memlease::client {
namespace {

// libmemcached's default: Jenkins's one-at-a-time hash, modulo the number of servers.
class Modulo final : public Locator {
 public:
  explicit Modulo(std::size_t servers) : servers_(static_cast<std::uint32_t>(servers)) {}

  std::size_t locate(std::string_view key) const override {
    if (servers_ == 1) return 0;
    std::uint32_t hash = 0;
    for (const char c : key) {
      hash += static_cast<std::uint32_t>(c);  // Sign and all, as libmemcached adds it.
      hash += hash << 10;
      hash ^= hash >> 6;
    }
    hash += hash << 3;
    hash ^= hash >> 11;
    hash += hash << 15;
    return hash % servers_;
  }

 private:
  std::uint32_t servers_;
};

// MurmurHash3 (x86, 32 bits, seed 0) of a fixed start and any ending. The start is hashed once.
class MurmurFromStart {
 public:
  static constexpr std::size_t kBlock = 4;

  explicit MurmurFromStart(std::string_view start) : start_size_(start.size()) {
    absorb_blocks(state_, start);
    carry_ = start;
  }

  // `ending` must have kBlock writable bytes before it.
  std::uint32_t finish(char* ending, std::size_t size) const {
    std::ranges::copy(carry_, ending - carry_.size());
    std::string_view rest(ending - carry_.size(), carry_.size() + size);
    std::uint32_t hash = state_;
    absorb_blocks(hash, rest);
    std::uint32_t tail = 0;
    for (std::size_t i = 0; i < rest.size(); ++i) {
      tail |= std::uint32_t{static_cast<unsigned char>(rest[i])} << (8 * i);
    }
    hash ^= scramble(tail) ^ static_cast<std::uint32_t>(start_size_ + size);
    hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
    hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
    return hash ^ (hash >> 16);
  }

 private:
  static std::uint32_t scramble(std::uint32_t block) {
    return std::rotl(block * 0xcc9e2d51, 15) * 0x1b873593;
  }

  // Leaves in `text` what does not make a whole block.
  static void absorb_blocks(std::uint32_t& hash, std::string_view& text) {
    for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
      std::uint32_t block = 0;
      std::memcpy(&block, text.data(), kBlock);
      hash = std::rotl(hash ^ scramble(le32toh(block)), 13) * 5 + 0xe6546b64;
    }
  }

  std::uint32_t state_ = 0;
  std::size_t start_size_;
  std::string carry_;
};

// pymemcache hashes a Python string, by the low byte of each code point. Returns how many it wrote.
std::size_t low_bytes_of_code_points(std::string_view utf8, char* out) {
  std::size_t count = 0;
  for (const char c : utf8) {
    if ((c & 0xc0) == 0x80 && count > 0) {
      out[count - 1] = static_cast<char>((out[count - 1] & 3) << 6 | (c & 0x3f));
    } else {
      out[count++] = c;
    }
  }
  return count;
}

// pymemcache's default: the server with the highest hash of "<server>-<key>", or of equals the one
// with the greatest name.
class Rendezvous final : public Locator {
 public:
  explicit Rendezvous(const std::vector<Server>& servers) {
    for (const auto& [address, weight] : servers) {
      std::string name = address.host;
      if (!address.is_unix_socket()) name += ':' + std::to_string(address.port);
      std::string start = name + '-';
      start.resize(low_bytes_of_code_points(start, start.data()));
      entrants_.push_back({name, MurmurFromStart(start), entrants_.size()});
    }
    std::ranges::sort(entrants_, {}, &Entrant::name);
  }

  std::size_t locate(std::string_view key) const override {
    if (entrants_.size() == 1) return 0;
    std::array<char, MurmurFromStart::kBlock + kMaxKeyBytes> buffer;
    char* const ending = buffer.data() + MurmurFromStart::kBlock;
    const std::size_t size = low_bytes_of_code_points(key.substr(0, kMaxKeyBytes), ending);
    std::uint32_t best = 0;
    std::size_t winner = 0;
    for (const Entrant& entrant : entrants_) {
      const std::uint32_t score = entrant.hash.finish(ending, size);
      winner = score >= best ? entrant.index : winner;
      best = std::max(best, score);
    }
    return winner;
  }

 private:
  struct Entrant {
    std::string name;
    MurmurFromStart hash;
    std::size_t index;
  };

  std::vector<Entrant> entrants_;  // By name.
};

}  // namespace

std::unique_ptr<Locator> make_locator(Scheme scheme, const std::vector<Server>& servers) {
  if (scheme == Scheme::kKetama) return std::make_unique<Ring>(servers);
  if (scheme == Scheme::kPymemcache) return std::make_unique<Rendezvous>(servers);
  return std::make_unique<Modulo>(servers.size());
}

}  // namespace memlease::client
