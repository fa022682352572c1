#include "keys.hpp"

#include <stdexcept>
#include <string>

namespace memlease::php {

Keys::Keys(HashTable* array) {
  strings_.reserve(zend_hash_num_elements(array));
  views_.reserve(zend_hash_num_elements(array));
}

void Keys::add(zend_string* owned) { views_.push_back(strings_.emplace_back(owned).text()); }

Keys Keys::values_of(HashTable* array) {
  Keys keys(array);
  zval* key = nullptr;
  ZEND_HASH_FOREACH_VAL(array, key) {
    ZVAL_DEREF(key);
    if (Z_TYPE_P(key) != IS_STRING && Z_TYPE_P(key) != IS_LONG) {
      throw std::invalid_argument(std::string("a key must be a string, not ") +
                                  zend_zval_type_name(key));
    }
    keys.add(zval_get_string(key));
  }
  ZEND_HASH_FOREACH_END();
  return keys;
}

Keys Keys::keys_of(HashTable* array) {
  Keys keys(array);
  zend_ulong number = 0;
  zend_string* key = nullptr;
  ZEND_HASH_FOREACH_KEY(array, number, key) {
    keys.add(key != nullptr ? zend_string_copy(key)
                            : zend_long_to_str(static_cast<zend_long>(number)));
  }
  ZEND_HASH_FOREACH_END();
  return keys;
}

}  // namespace memlease::php
