#pragma once

#include <cstdint>
#include <string_view>

#include "engine.hpp"

namespace memlease::php {

// One of php-memcached's ways to store a value that is not a scalar.
struct Serializer {
  // Throws std::invalid_argument if there is none of that name, or its extension is not loaded.
  static const Serializer& named(std::string_view name);
  // The one that reads this type of item, or null. For JSON, `preferred` says what objects become.
  static const Serializer* reading(std::uint32_t type, const Serializer& preferred);

  // A string. Throws PendingException.
  Zval serialize(const zval* value) const;
  // Undefined if the bytes are damaged, name a class that does not exist, or make one throw.
  Zval unserialize(const Zval& bytes) const;

  std::string_view name;
  std::uint32_t type;
  std::string_view writer;  // The names of PHP functions. Empty for PHP's own format.
  std::string_view reader;
  std::string_view null;  // How it writes null, which is also how its reader fails.
};

}  // namespace memlease::php
