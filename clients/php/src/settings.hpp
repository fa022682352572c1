#pragma once

#include <string>

#include "codec.hpp"
#include "memlease/config.hpp"

namespace memlease::php {

// What the arguments of `new Memlease\Client` say.
struct Settings {
  // `options` may be null. These throw std::invalid_argument or ConfigError.
  static Settings for_servers(HashTable* servers, HashTable* options);
  static Settings for_pool_file(const zend_string* path, HashTable* options);

  // Reads the pool file, if there is one.
  Config load() const { return pool_file.empty() ? config : Config::load(pool_file); }

  // Settings with the same identity can share a client. It changes with the pool file.
  std::string identity;
  std::string pool_file;
  Config config;
  Codec codec;
};

}  // namespace memlease::php
