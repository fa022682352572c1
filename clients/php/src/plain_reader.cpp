#include "plain_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace memlease::php {
namespace {

constexpr unsigned kMaxDepth = 32;
constexpr std::size_t kMaxTrustedCount = 4096;  // A longer array grows as it is read.

}  // namespace

inline bool PlainReader::skip(std::string_view expected) {
  if (!rest_.starts_with(expected)) return false;
  rest_.remove_prefix(expected.size());
  return true;
}

template <typename Number>
inline bool PlainReader::read_number(Number& number, char terminator) {
  const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
  if (error != std::errc{} || end == rest_.end() || *end != terminator) return false;
  rest_ = {end + 1, rest_.end()};
  return true;
}

inline bool PlainReader::read_text(std::string_view& text) {
  std::size_t size = 0;
  if (!read_number(size, ':') || !skip("\"") || size > rest_.size()) return false;
  text = {rest_.data(), size};
  rest_.remove_prefix(size);
  return skip("\";");
}

// Null for one that PHP would make an int of, which serialize() never writes.
inline zend_string* PlainReader::key_for(std::string_view text) {
  if (text.empty()) return ZSTR_EMPTY_ALLOC();
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const std::size_t size = text.size();
  Zval& known =
      keys_[(size + 3U * byte(0) + 7U * byte(size / 2) + 13U * byte(size - 1)) % keys_.size()];
  if (!known || known.text() != text) {
    if (zend_ulong number = 0; ZEND_HANDLE_NUMERIC_STR(text.data(), size, number)) return nullptr;
    known = Zval::string(text);
  }
  return Z_STR_P(known.get());
}

Zval PlainReader::read(std::string_view bytes) {
  rest_ = bytes;
  Zval value;
  if (!read_value(value.get(), 0) || !rest_.empty()) return {};
  return value;
}

// After a failure too, `value` holds whatever was made.
bool PlainReader::read_value(zval* value, unsigned depth) {
  if (std::string_view text; skip("s:")) {
    if (!read_text(text)) return false;
    ZVAL_STRINGL_FAST(value, text.data(), text.size());
  } else if (skip("i:")) {
    ZVAL_LONG(value, 0);
    return read_number(Z_LVAL_P(value), ';');
  } else if (std::size_t count = 0; skip("a:")) {
    if (depth == kMaxDepth || !read_number(count, ':') || !skip("{")) return false;
    array_init_size(value, static_cast<std::uint32_t>(std::min(count, kMaxTrustedCount)));
    return read_elements(Z_ARR_P(value), count, depth + 1) && skip("}");
  } else if (skip("d:")) {
    ZVAL_DOUBLE(value, 0);
    return read_number(Z_DVAL_P(value), ';') && std::isfinite(Z_DVAL_P(value));
  } else if (skip("b:1;")) {
    ZVAL_TRUE(value);
  } else if (skip("b:0;")) {
    ZVAL_FALSE(value);
  } else if (skip("N;")) {
    ZVAL_NULL(value);
  } else {
    return false;
  }
  return true;
}

bool PlainReader::read_elements(HashTable* array, std::size_t count, unsigned depth) {
  for (; count > 0; --count) {
    zval* element = nullptr;
    if (std::string_view text; skip("s:")) {
      zend_string* const key = read_text(text) ? key_for(text) : nullptr;
      if (key != nullptr) element = zend_hash_add_empty_element(array, key);
    } else if (zend_long index = 0; skip("i:") && read_number(index, ';')) {
      element = zend_hash_index_add_empty_element(array, static_cast<zend_ulong>(index));
    }
    if (element == nullptr || !read_value(element, depth)) return false;
  }
  return true;
}

}  // namespace memlease::php
