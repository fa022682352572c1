#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

// Reading and writing raw bytes. Each put_ function returns the end of what it wrote.
namespace memlease {

inline constexpr std::size_t kCacheLine = 64;
inline constexpr std::size_t kMaxDigits = 20;

// GCC deletes a loop that does nothing but prefetch, unless it is given something that it must
// keep.
inline void prefetch_for_read(const void* place) {
  __builtin_prefetch(place);
  asm volatile("");
}
inline void prefetch_for_write(const void* place) {
  __builtin_prefetch(place, 1);
  asm volatile("");
}

template <typename T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));  // NOLINT(bugprone-*): T may be a pointer
  return value;
}

template <typename T>
char* put_raw(char* to, T value) {
  std::memcpy(to, &value, sizeof(T));  // NOLINT(bugprone-*): T may be a pointer
  return to + sizeof(T);               // NOLINT(bugprone-sizeof-expression)
}

// The ranges may overlap. Keys and small values take two moves and no call.
inline char* put_bytes(char* to, std::string_view bytes) {
  struct Half {
    char bytes[16];
  };
  const std::size_t size = bytes.size();
  if (size >= sizeof(Half) && size <= 2 * sizeof(Half)) {
    const auto head = load<Half>(bytes.data());
    const auto tail = load<Half>(bytes.data() + size - sizeof(Half));
    put_raw(to, head);
    put_raw(to + size - sizeof(Half), tail);
  } else if (size != 0) {
    std::memmove(to, bytes.data(), size);
  }
  return to + size;
}

inline bool same_bytes(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  if (size < 16 || size > 32) return a == b;
  return std::memcmp(a.data(), b.data(), 16) == 0 &&
         std::memcmp(a.data() + size - 16, b.data() + size - 16, 16) == 0;
}

template <std::size_t N>
char* put_literal(char* to, const char (&text)[N]) {
  std::memcpy(to, text, N - 1);
  return to + N - 1;
}

template <std::integral T>
[[gnu::noinline]] char* put_long_number(char* to, T number) {
  return std::to_chars(to, to + kMaxDigits, number).ptr;
}

// Needs room for kMaxDigits.
template <std::integral T>
[[gnu::always_inline]] inline char* put_number(char* to, T number) {
  if (number < 0 || number >= 100) return put_long_number(to, number);
  auto units = static_cast<unsigned>(number);
  if (units >= 10) {
    *to++ = static_cast<char>('0' + units / 10);
    units %= 10;
  }
  *to++ = static_cast<char>('0' + units);
  return to;
}

template <std::integral T>
[[gnu::noinline]] bool parse_long_number(std::string_view text, T& number) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);  // NOLINT(*-data-usage)
  return error == std::errc{} && stop == end;
}

// Accepts all of `text` as a decimal number that fits T, or nothing.
template <std::integral T>
bool parse_number(std::string_view text, T& number) {
  // Most numbers are too short to overflow.
  if (!text.empty() && text.size() <= std::numeric_limits<T>::digits10) {
    std::uint64_t sum = 0;
    bool all_digits = true;
    for (const char character : text) {
      const auto digit = static_cast<unsigned char>(character - '0');
      all_digits &= digit <= 9;
      sum = sum * 10 + digit;
    }
    if (all_digits) [[likely]] {
      number = static_cast<T>(sum);
      return true;
    }
  }
  return parse_long_number(text, number);
}

}  // namespace memlease
