#include "ring.hpp"

#include <endian.h>
#include <openssl/md5.h>

#include <algorithm>
#include <string>
#include <utility>

namespace memlease::client {
namespace {

// The name from which a server's points are hashed. Ketama leaves out the default port.
std::string ring_name(const Address& address) {
  if (address.port == kDefaultPort) return address.host;
  return address.host + ':' + std::to_string(address.port);
}

// Forty digests for a server of average weight. Other clients compute this in single precision,
// in this order, and so get 39 for some pool sizes. Sharing a pool takes the same rounding.
std::size_t digest_count(std::uint32_t weight, std::uint64_t total_weight, std::size_t servers) {
  const float share = static_cast<float>(weight) / static_cast<float>(total_weight);
  return static_cast<std::size_t>(share * 160 / 4 * static_cast<float>(servers));
}

}  // namespace

std::array<std::uint32_t, 4> md5_words(std::string_view text) {
  std::array<std::uint32_t, 4> words;
  MD5_CTX context;
  MD5_Init(&context);
  MD5_Update(&context, text.data(), text.size());
  MD5_Final(reinterpret_cast<unsigned char*>(words.data()), &context);
  for (std::uint32_t& word : words) word = le32toh(word);
  return words;
}

std::string digest_key(std::string_view prefix, std::string_view key) {
  std::string name(prefix);
  for (const std::uint32_t word : md5_words(key)) name.append(":").append(std::to_string(word));
  return name;
}

Ring::Ring(const std::vector<Server>& servers) {
  if (servers.size() == 1) return;
  std::uint64_t total_weight = 0;
  for (const Server& server : servers) total_weight += server.weight;

  for (std::uint32_t index = 0; index < servers.size(); ++index) {
    const std::string name = ring_name(servers[index].address) + '-';
    const std::size_t digests = digest_count(servers[index].weight, total_weight, servers.size());
    for (std::size_t i = 0; i < digests; ++i) {
      for (const std::uint32_t position : md5_words(name + std::to_string(i))) {
        points_.push_back({position, index});
      }
    }
  }
  std::ranges::sort(points_, {},
                    [](Point point) { return std::pair(point.position, point.server); });
}

std::size_t Ring::locate(std::string_view key) const {
  if (points_.empty()) return 0;
  const std::uint32_t hash = md5_words(key)[0];
  // A binary search with no branch on the hash, which no processor could predict.
  std::size_t first = 0;
  for (std::size_t count = points_.size(); count > 1; count -= count / 2) {
    first += points_[first + count / 2 - 1].position < hash ? count / 2 : 0;
  }
  return points_[points_[first].position < hash ? 0 : first].server;
}

}  // namespace memlease::client
