#include "compression.hpp"

#include <zlib.h>
#include <zstd.h>

#include <cstring>
#include <span>

#include "fastlz.hpp"

namespace memlease::php::compression {
namespace {

constexpr std::size_t kThreshold = 2000;
constexpr double kLeastGain = 1.3;
constexpr std::size_t kMaxExpanded = std::size_t{1} << 30;
using Size = std::uint32_t;

// A size that is garbage must not end the request by its memory limit.
bool has_room_for(std::size_t size) {
  constexpr std::size_t kSurely = 1 << 20;
  const zend_long limit = PG(memory_limit);
  return size <= kSurely || (size <= kMaxExpanded &&
                             (limit <= 0 || zend_memory_usage(true) + size + ZEND_MM_CHUNK_SIZE <=
                                                std::size_t(limit)));
}

bool expand_into(std::uint32_t method, std::string_view input, std::span<char> output) {
  uLongf size = output.size();
  switch (method) {
    case kFastlz:
      return fastlz::decompress(input, output);
    case kZlib:
      return uncompress(reinterpret_cast<Bytef*>(output.data()), &size,
                        reinterpret_cast<const Bytef*>(input.data()), input.size()) == Z_OK &&
             size == output.size();
    case kZstd:
      return ZSTD_decompress(output.data(), size, input.data(), input.size()) == size;
    default:
      return false;
  }
}

}  // namespace

Zval compress(std::string_view bytes) {
  if (bytes.size() < kThreshold || bytes.size() > kMaxExpanded) return {};
  const auto whole = static_cast<Size>(bytes.size());
  const auto room = static_cast<std::size_t>(whole / kLeastGain);
  zend_string* const stored = zend_string_alloc(sizeof whole + room, false);
  Zval result(stored);
  const std::size_t size = fastlz::compress(bytes, {ZSTR_VAL(stored) + sizeof whole, room});
  if (size == 0) return {};
  std::memcpy(ZSTR_VAL(stored), &whole, sizeof whole);
  ZSTR_LEN(stored) = sizeof whole + size;
  ZSTR_VAL(stored)[ZSTR_LEN(stored)] = '\0';
  return result;
}

Zval expand(std::uint32_t method, std::string_view stored) {
  Size whole = 0;
  if (stored.size() <= sizeof whole) return {};
  std::memcpy(&whole, stored.data(), sizeof whole);
  if (!has_room_for(whole)) return {};
  zend_string* const bytes = zend_string_alloc(whole, false);
  Zval result(bytes);
  ZSTR_VAL(bytes)[whole] = '\0';
  if (!expand_into(method, stored.substr(sizeof whole), {ZSTR_VAL(bytes), whole})) return {};
  return result;
}

}  // namespace memlease::php::compression
