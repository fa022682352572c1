#include "serializer.hpp"

#include <zend_exceptions.h>
#include <zend_smart_str.h>
extern "C" {
#include <ext/standard/php_var.h>
}

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>
#include <string>

#include "memlease/key.hpp"

namespace memlease::php {
namespace {

using namespace std::string_view_literals;

constexpr auto kSerializers = std::to_array<Serializer>({
    {"php", 4, "", "", "N;"},
    {"igbinary", 5, "igbinary_serialize", "igbinary_unserialize", "\0\0\0\2\0"sv},
    {"json", 6, "json_encode", "json_decode", "null"},
    {"json_array", 6, "json_encode", "json_decode", "null"},
    {"msgpack", 7, "msgpack_serialize", "msgpack_unserialize", "\xc0"},
});

zend_function* find_function(std::string_view name) {
  return static_cast<zend_function*>(
      zend_hash_str_find_ptr(EG(function_table), name.data(), name.size()));
}

// Undefined if there is no such function.
Zval call(std::string_view name, std::span<zval> arguments) {
  Zval result;
  if (zend_function* function = find_function(name)) {
    zend_call_known_function(function, nullptr, nullptr, result.get(),
                             static_cast<std::uint32_t>(arguments.size()), arguments.data(),
                             nullptr);
  }
  return result;
}

// While this lives, warnings are silent, and a class that cannot be loaded is an exception, where
// it would have become a __PHP_Incomplete_Class.
class StrictReading {
 public:
  StrictReading() {
    EG(error_reporting) &= E_FATAL_ERRORS;
    if (callback_ == nullptr || *callback_ == '\0') PG(unserialize_callback_func) = refusal;
  }
  ~StrictReading() {
    EG(error_reporting) = reporting_;
    if (PG(unserialize_callback_func) == refusal) PG(unserialize_callback_func) = callback_;
  }
  StrictReading(const StrictReading&) = delete;
  StrictReading& operator=(const StrictReading&) = delete;

 private:
  static inline char refusal[] = "Memlease\\refuse_unknown_class";

  const int reporting_ = EG(error_reporting);
  char* const callback_ = PG(unserialize_callback_func);
};

// Returns whether there was one. An exit() goes on.
bool drop_exception() {
  zend_object* const exception = EG(exception);
  if (exception == nullptr) return false;
  if (zend_is_unwind_exit(exception) || zend_is_graceful_exit(exception)) throw PendingException();
  zend_clear_exception();
  return true;
}

}  // namespace

const Serializer& Serializer::named(std::string_view name) {
  const auto* found = std::ranges::find(kSerializers, name, &Serializer::name);
  if (found == kSerializers.end()) {
    throw std::invalid_argument("the serializer '" + printable(name) +
                                "' is not php, igbinary, json, json_array or msgpack");
  }
  if (!found->writer.empty() && find_function(found->writer) == nullptr) {
    throw std::invalid_argument("the extension " + std::string(name) + " is not loaded");
  }
  return *found;
}

const Serializer* Serializer::reading(std::uint32_t type, const Serializer& preferred) {
  if (type == preferred.type) return &preferred;
  const auto* found = std::ranges::find(kSerializers, type, &Serializer::type);
  return found == kSerializers.end() ? nullptr : found;
}

Zval Serializer::serialize(const zval* value) const {
  zval argument = *value;
  Zval bytes;
  if (writer.empty()) {
    smart_str buffer{};
    php_serialize_data_t seen = php_var_serialize_init();
    php_var_serialize(&buffer, &argument, &seen);
    php_var_serialize_destroy(seen);
    smart_str_0(&buffer);
    if (buffer.s != nullptr) bytes = Zval(buffer.s);
  } else {
    bytes = call(writer, {&argument, 1});
  }
  check_exception();
  if (Z_TYPE_P(bytes.get()) != IS_STRING) {
    throw std::invalid_argument("the serializer " + std::string(name) + " cannot write this value");
  }
  return bytes;
}

Zval Serializer::unserialize(const Zval& bytes) const {
  Zval value;
  const StrictReading strictly;
  protect([&] {
    if (reader.empty()) {
      php_unserialize_with_options(value.get(), bytes.text().data(), bytes.text().size(), nullptr,
                                   "unserialize");
    } else {
      std::array<zval, 2> arguments{*bytes.get()};
      ZVAL_TRUE(&arguments[1]);
      value = call(reader, std::span(arguments).first(name == "json_array" ? 2 : 1));
    }
  });
  // A false of its own is stored as a scalar, so here it is always a failure.
  const auto outcome = Z_TYPE_P(value.get());
  if (drop_exception() || outcome == IS_FALSE || (outcome == IS_NULL && bytes.text() != null)) {
    return {};
  }
  return value;
}

}  // namespace memlease::php
