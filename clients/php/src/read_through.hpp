#pragma once

#include <string_view>

#include "cache.hpp"

namespace memlease::php {

// A PHP callable, as a method's parameter.
struct Callable {
  zend_fcall_info call = empty_fcall_info;
  zend_fcall_info_cache target = empty_fcall_info_cache;
};

// getOrFill() and getOrFillMany(). However the loader ends, its leases are given back.
Zval get_or_fill(const Cache& cache, std::string_view key, Expiry expiry, const Callable& loader);
Zval get_or_fill(const Cache& cache, HashTable* keys, Expiry expiry, const Callable& loader);

}  // namespace memlease::php
