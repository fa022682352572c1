#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace memlease {

// Bit i is set if bytes[i] is `wanted`. Reads 16 bytes.
inline std::uint32_t match_16(const void* bytes, char wanted) {
#ifdef __SSE2__
  const __m128i block = _mm_loadu_si128(static_cast<const __m128i*>(bytes));
  return static_cast<std::uint32_t>(
      _mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8(wanted))));
#else
  std::uint32_t mask = 0;
  for (int i = 0; i < 16; ++i) {
    mask |= static_cast<std::uint32_t>(static_cast<const char*>(bytes)[i] == wanted) << i;
  }
  return mask;
#endif
}

// The first `wanted` in [from, end), or `end`. Memory up to `readable` may be read.
inline const char* find_byte(const char* from, const char* end, const char* readable, char wanted) {
  for (; from < end && readable - from >= 16; from += 16) {
    if (const std::uint32_t mask = match_16(from, wanted)) {
      return std::min(from + std::countr_zero(mask), end);
    }
  }
  while (from < end && *from != wanted) ++from;
  return std::min(from, end);
}

// Splits a line at runs of spaces.
class Words {
 public:
  explicit Words(std::string_view line) : Words(line, line.data() + line.size()) {}
  // `readable` is the end of the buffer that holds the line.
  Words(std::string_view line, const char* readable)
      : at_(line.data()), end_(line.data() + line.size()), readable_(readable) {
    skip_spaces();
  }

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }

  // Empty once the line is used up.
  std::string_view next() {
    const char* start = at_;
    at_ = find_byte(at_, end_, readable_, ' ');
    const std::string_view word(start, at_);
    skip_spaces();
    return word;
  }

  std::vector<std::string_view> all() {
    std::vector<std::string_view> words;
    while (!done()) words.push_back(next());
    return words;
  }

 private:
  void skip_spaces() {
    while (at_ != end_ && *at_ == ' ') ++at_;
  }

  const char* at_;
  const char* end_;
  const char* readable_;
};

}  // namespace memlease
