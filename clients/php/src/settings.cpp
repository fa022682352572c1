#include "settings.hpp"

#include <sys/stat.h>

#include <array>
#include <stdexcept>

#include "memlease/key.hpp"

namespace memlease::php {
namespace {

// `value` without its reference. Throws std::invalid_argument unless it is of `type`.
const zval* expect(const zval* value, int type, std::string_view what) {
  if (value != nullptr && Z_ISREF_P(value)) value = Z_REFVAL_P(value);
  const bool fits = value != nullptr && ZEND_SAME_FAKE_TYPE(type, Z_TYPE_P(value));
  if (!fits) {
    throw std::invalid_argument(std::string(what) + " must be of type " +
                                zend_get_type_by_const(type));
  }
  return value;
}

std::string text(const zval* value, std::string_view what) {
  return std::string(view(Z_STR_P(expect(value, IS_STRING, what))));
}

std::uint32_t positive(const zval* value, std::string_view what) {
  const zend_long number = Z_LVAL_P(expect(value, IS_LONG, what));
  if (number < 1 || number > INT32_MAX) {
    throw std::invalid_argument(std::string(what) + " must be from 1 to 2147483647");
  }
  return static_cast<std::uint32_t>(number);
}

Server read_server(zval* entry) {
  ZVAL_DEREF(entry);
  if (Z_TYPE_P(entry) != IS_ARRAY) return {Address::parse(text(entry, "a server"))};
  const zval* const address = zend_hash_str_find(Z_ARR_P(entry), ZEND_STRL("address"));
  const zval* const weight = zend_hash_str_find(Z_ARR_P(entry), ZEND_STRL("weight"));
  return {Address::parse(text(address, "a server's 'address'")),
          weight == nullptr ? 1 : positive(weight, "a server's 'weight'")};
}

std::vector<Server> read_servers(HashTable* list) {
  std::vector<Server> servers;
  zval* entry = nullptr;
  ZEND_HASH_FOREACH_VAL(list, entry) { servers.push_back(read_server(entry)); }
  ZEND_HASH_FOREACH_END();
  return servers;
}

// These two return whether they know the option.
bool apply(std::string_view name, const zval* value, Codec& codec) {
  if (name == "serializer") {
    codec.serializer = &Serializer::named(text(value, name));
  } else if (name == "compression") {
    codec.compresses = Z_TYPE_P(expect(value, _IS_BOOL, name)) == IS_TRUE;
  } else {
    return false;
  }
  return true;
}

bool apply(std::string_view name, const zval* value, Config& config) {
  if (name == "gutter") {
    config.clusters.front().gutter = read_servers(Z_ARR_P(expect(value, IS_ARRAY, name)));
  } else if (name == "placement") {
    config.placement = parse_scheme(text(value, name));
  } else if (name == "unhashed_prefix") {
    config.unhashed_prefix = text(value, name);
  } else if (name == "timeout_ms") {
    config.connection.timeout = std::chrono::milliseconds(positive(value, name));
  } else if (name == "username") {
    config.connection.username = text(value, name);
  } else if (name == "password") {
    config.connection.password = text(value, name);
  } else {
    return false;
  }
  return true;
}

void apply_all(HashTable* options, Settings& settings) {
  if (options == nullptr) return;
  const bool has_file = !settings.pool_file.empty();
  zend_string* key = nullptr;
  zval* value = nullptr;
  ZEND_HASH_FOREACH_STR_KEY_VAL(options, key, value) {
    const std::string_view name = key == nullptr ? "" : view(key);
    if (apply(name, value, settings.codec) || (!has_file && apply(name, value, settings.config)))
      continue;
    throw std::invalid_argument("there is no option '" + printable(name) + "'" +
                                (has_file ? " beside a pool file" : ""));
  }
  ZEND_HASH_FOREACH_END();
}

std::string serialized(HashTable* array) {
  if (array == nullptr) return "";
  zval value;
  ZVAL_ARR(&value, array);
  return std::string(Serializer::named("php").serialize(&value).text());
}

}  // namespace

Settings Settings::for_servers(HashTable* servers, HashTable* options) {
  Settings settings{.config = Config::for_servers({})};
  settings.config.clusters.front().servers = read_servers(servers);
  apply_all(options, settings);
  settings.identity = serialized(servers) + serialized(options);
  return settings;
}

Settings Settings::for_pool_file(const zend_string* path, HashTable* options) {
  std::array<char, MAXPATHLEN> absolute{};
  struct stat status{};
  if (view(path).find('\0') != std::string_view::npos ||
      expand_filepath(ZSTR_VAL(path), absolute.data()) == nullptr ||
      php_check_open_basedir_ex(absolute.data(), 0) != 0 || stat(absolute.data(), &status) != 0) {
    throw std::invalid_argument("cannot read the pool file '" + printable(view(path)) +
                                "'; servers go in an array, such as ['host:11211']");
  }
  Settings settings{.pool_file = absolute.data()};
  apply_all(options, settings);
  settings.identity = settings.pool_file;
  for (const std::int64_t part : {static_cast<std::int64_t>(status.st_ino), status.st_size,
                                  status.st_mtim.tv_sec, status.st_mtim.tv_nsec}) {
    settings.identity += ' ' + std::to_string(part);
  }
  return settings;
}

}  // namespace memlease::php
