#pragma once

#include <algorithm>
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

inline std::uint64_t match_32(const char* bytes, char wanted) {
  return match_16(bytes, wanted) | match_16(bytes + 16, wanted) << 16;
}

// The first `wanted` in [from, end), or `end`. Memory up to `readable` may be read.
inline const char* find_byte(const char* from, const char* end, const char* readable, char wanted) {
  for (int block = 0; block < 2 && readable - from >= 32; ++block) {
    const std::uint64_t found = match_32(from, wanted);
    from += std::countr_zero(found | std::uint64_t{1} << 32);
    if (found != 0 || from >= end) [[likely]]
      return std::min(from, end);
  }
  const void* found =
      from == end ? nullptr : std::memchr(from, wanted, static_cast<std::size_t>(end - from));
  return found != nullptr ? static_cast<const char*>(found) : end;
}

// Splits a line at runs of spaces.
class Words {
 public:
  explicit Words(std::string_view line) : Words(line, line.data() + line.size()) {}
  // `readable` is the end of the buffer that holds the line.
  Words(std::string_view line, const char* readable)
      : start_(line.data()), at_(start_), end_(start_ + line.size()), readable_(readable) {
    if (line.size() >= 64 || readable - at_ < 64) {
      skip_spaces();
      return;
    }
    // All the words of a short line are found at once, so that none waits for the one before.
    const std::uint64_t past_end = std::uint64_t{1} << line.size();
    const std::uint64_t letters =
        ~(match_32(at_, ' ') | match_32(at_ + 32, ' ') << 32) & (past_end - 1);
    word_starts_ = (letters & ~(letters << 1)) | past_end;
    word_ends_ = ~letters & letters << 1;
    at_ += std::countr_zero(word_starts_);
  }

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }

  // Empty once the line is used up.
  std::string_view next() {
    const char* const start = at_;
    if (word_ends_ != 0) [[likely]] {
      const char* const stop = start_ + std::countr_zero(word_ends_);
      word_ends_ &= word_ends_ - 1;
      word_starts_ &= word_starts_ - 1;
      at_ = start_ + std::countr_zero(word_starts_);
      return {start, stop};
    }
    const char* const stop = word_end();
    at_ = stop + (stop != end_ ? 1 : 0);
    skip_spaces();
    return {start, stop};
  }

  std::string_view peek() const { return {at_, word_end()}; }

  std::vector<std::string_view> all() {
    std::vector<std::string_view> words;
    while (!done()) words.push_back(next());
    return words;
  }

 private:
  const char* word_end() const { return find_byte(at_, end_, readable_, ' '); }
  void skip_spaces() {
    while (at_ != end_ && *at_ == ' ') [[unlikely]]
      ++at_;
  }

  const char* start_;
  const char* at_;
  const char* end_;
  const char* readable_;
  // For a short line, a bit for each word that is left, by its offset.
  std::uint64_t word_starts_ = 0;
  std::uint64_t word_ends_ = 0;
};

}  // namespace memlease
