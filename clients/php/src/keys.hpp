#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine.hpp"

namespace memlease::php {

// Cache keys from a PHP array, kept alive whatever the application does to that. PHP makes an int
// of an array's key that looks like one, so ints are taken too.
class Keys {
 public:
  // Throws std::invalid_argument for any other type.
  static Keys values_of(HashTable* array);
  static Keys keys_of(HashTable* array);

  std::size_t size() const { return views_.size(); }
  std::span<const std::string_view> views() const { return views_; }
  zend_string* operator[](std::size_t index) const { return Z_STR_P(strings_[index].get()); }

 private:
  explicit Keys(HashTable* array);
  void add(zend_string* owned);

  std::vector<Zval> strings_;
  std::vector<std::string_view> views_;
};

}  // namespace memlease::php
