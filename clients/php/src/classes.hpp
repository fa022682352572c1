// The classes of memlease.stub.php.
#pragma once

#include <string_view>

#include "cache.hpp"

namespace memlease::php {

void attach_client(zend_class_entry* entry);
void attach_lease(zend_class_entry* entry);

// Each returns a new Memlease\Lease.
Zval read_lease(const Cache& cache, std::string_view key);
Zval refresh_lease(const Cache& cache, std::string_view key);

}  // namespace memlease::php
