#include "invalidator/filters.hpp"

#include <arpa/inet.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "invalidator/errors.hpp"
#include "invalidator/text.hpp"
#include "memlease/encoding.hpp"

namespace memlease::invalidator {
namespace {

using Filter = KeyTemplate::Filter;

std::string checked_uuid_text(std::string_view bytes) {
  if (bytes.size() != 16) throw Unreadable("the uuid filter needs a value of 16 bytes");
  return uuid_text(bytes);
}

std::string inet_text(std::string_view bytes) {
  if (bytes.size() != 4 && bytes.size() != 16) {
    throw Unreadable("the inet filter needs a value of 4 or 16 bytes");
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
  return text.data();
}

template <const EVP_MD* (*kAlgorithm)()>
std::string digest(std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), sum.data(), &size, kAlgorithm(), nullptr) != 1) {
    throw Unreadable("OpenSSL does not offer the digest");
  }
  return hex({reinterpret_cast<const char*>(sum.data()), size});
}

constexpr auto kFilters = std::to_array<Filter>({
    {"lower", ascii_lower},
    {"upper", ascii_upper},
    {"hex", hex},
    {"url", percent_encode},
    {"uuid", checked_uuid_text},
    {"inet", inet_text},
    {"md5", digest<EVP_md5>},
    {"sha1", digest<EVP_sha1>},
    {"sha256", digest<EVP_sha256>},
});

}  // namespace

Filter find_filter(std::string_view name) {
  const auto* const found = std::ranges::find(kFilters, name, &Filter::name);
  if (found != kFilters.end()) return *found;
  std::string message = "'" + std::string(name) + "' is none of the filters:";
  for (const Filter& filter : kFilters) message.append(" ").append(filter.name);
  throw std::invalid_argument(message);
}

}  // namespace memlease::invalidator
