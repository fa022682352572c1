#include "codec.hpp"

#include <sys/mman.h>

#include <array>
#include <charconv>
#include <cmath>

#include "compression.hpp"

namespace memlease::php {
namespace {

// The low four bits of the flags. From kSerialized up, each is a Serializer's.
enum Type : std::uint32_t { kString, kLong, kDouble, kBool, kSerialized };
constexpr std::uint32_t kTypeBits = 15;

Zval spell(double number) {
  if (std::isnan(number)) return Zval::string("NaN");
  if (std::isinf(number)) return Zval::string(number > 0 ? "Infinity" : "-Infinity");
  std::array<char, 32> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), number).ptr;
  return Zval::string({digits.data(), end});
}

template <typename Number>
bool parse(std::string_view text, Number& number) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);  // memcached's decr pads with spaces.
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

Stored uncompressed(const zval* value, const Serializer& serializer) {
  switch (Z_TYPE_P(value)) {
    case IS_STRING:
      return {Zval::copy(value), kString};
    case IS_LONG:
      return {Zval(zend_long_to_str(Z_LVAL_P(value))), kLong};
    case IS_DOUBLE:
      return {spell(Z_DVAL_P(value)), kDouble};
    case IS_TRUE:
      return {Zval(ZSTR_CHAR('1')), kBool};
    case IS_FALSE:
      return {Zval(ZSTR_EMPTY_ALLOC()), kBool};
    default:
      return {serializer.serialize(value), serializer.type};
  }
}

// PHP gives spare memory back to the system, so a large string's pages are often new. Asking for
// them together costs far less than a fault for each.
Zval copy_of(std::string_view bytes) {
  constexpr std::size_t kLarge = 32 << 10;
  if (bytes.size() < kLarge) return Zval::string(bytes);
  zend_string* const copy = zend_string_alloc(bytes.size(), false);
  madvise(copy, bytes.size(), MADV_POPULATE_WRITE);
  ZSTR_VAL(copy)[bytes.copy(ZSTR_VAL(copy), bytes.size())] = '\0';
  return Zval(copy);
}

Zval scalar(std::uint32_t type, std::string_view text) {
  Zval value;
  if (zend_long number = 0; type == kLong && parse(text, number)) ZVAL_LONG(value.get(), number);
  if (double number = 0; type == kDouble && parse(text, number)) ZVAL_DOUBLE(value.get(), number);
  if (type == kBool && (text.empty() || text == "1")) ZVAL_BOOL(value.get(), !text.empty());
  return value;
}

}  // namespace

Stored Codec::encode(const zval* value) const {
  Stored stored;
  protect([&] {
    stored = uncompressed(Z_ISREF_P(value) ? Z_REFVAL_P(value) : value, *serializer);
    if (Zval smaller = compresses ? compression::compress(stored.bytes.text()) : Zval()) {
      stored = {std::move(smaller), stored.flags | compression::kFastlz};
    }
  });
  return stored;
}

Zval Decoder::decode(const std::optional<ItemView>& item) {
  if (!item) return {};
  const std::uint32_t type = item->flags & kTypeBits;
  const std::uint32_t method = item->flags & ~kTypeBits;
  if (type != kString && type <= kBool) return method == 0 ? scalar(type, item->value) : Zval();
  Zval value;
  protect([&] { value = decode_bytes(type, method, item->value); });
  return value;
}

Zval Decoder::decode_bytes(std::uint32_t type, std::uint32_t method, std::string_view bytes) {
  Zval string;
  if (method != 0) {
    string = compression::expand(method, bytes);
    if (!string) return {};
    bytes = string.text();
  }
  if (type == kSerialized) {
    if (!plain_reader_) plain_reader_.emplace();
    if (Zval value = plain_reader_->read(bytes)) return value;
  }
  if (!string) string = copy_of(bytes);
  if (type == kString) return string;
  const Serializer* const reader = Serializer::reading(type, preferred_);
  return reader == nullptr ? Zval() : reader->unserialize(string);
}

}  // namespace memlease::php
