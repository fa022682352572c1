#pragma once

#include <array>
#include <string_view>

#include "engine.hpp"

namespace memlease::php {

// A quick way through what serialize() writes for arrays of scalars, which is most of what sites
// cache. It need not note each value for references to find, and it makes each array key once,
// however many rows have it. Use one for all the values of a call.
class PlainReader {
 public:
  // Undefined for anything else, such as objects, references or damage: unserialize() must judge
  // it. It runs no PHP code.
  Zval read(std::string_view bytes);

 private:
  bool read_value(zval* value, unsigned depth);
  bool read_elements(HashTable* array, std::size_t count, unsigned depth);
  bool read_text(std::string_view& text);
  template <typename Number>
  bool read_number(Number& number, char terminator);
  bool skip(std::string_view expected);
  zend_string* key_for(std::string_view text);

  std::string_view rest_;
  std::array<Zval, 64> keys_;
};

}  // namespace memlease::php
