#include "memlease/encoding.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <cctype>

namespace memlease {
namespace {

// Runs one of OpenSSL's block coders. The result is empty if that fails.
std::string recode(int (*coder)(unsigned char*, const unsigned char*, int), std::string_view from) {
  std::string to(from.size() / 3 * 4 + 8, '\0');
  const int size =
      coder(reinterpret_cast<unsigned char*>(to.data()),
            reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
  to.resize(static_cast<std::size_t>(std::max(size, 0)));
  return to;
}

}  // namespace

std::string to_base64(std::string_view bytes) { return recode(EVP_EncodeBlock, bytes); }

std::optional<std::string> from_base64(std::string_view text) {
  const std::size_t digits = std::min(text.find('='), text.size());
  const std::size_t padding = text.size() - digits;
  if (padding > 2 || text.find_first_not_of('=', digits) != text.npos) return std::nullopt;
  std::string bytes = recode(EVP_DecodeBlock, text);
  if (bytes.size() <= padding) return std::nullopt;
  bytes.resize(bytes.size() - padding);  // OpenSSL decodes the padding as zeros.
  return bytes;
}

std::string percent_encode(std::string_view bytes) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string text;
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    if (std::isalnum(code) != 0 || byte == '-' || byte == '.' || byte == '_' || byte == '~') {
      text += byte;
    } else {
      text += {'%', kHex[code >> 4], kHex[code & 15]};
    }
  }
  return text;
}

}  // namespace memlease
