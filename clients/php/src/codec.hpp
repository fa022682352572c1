#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine.hpp"
#include "memlease/item.hpp"
#include "plain_reader.hpp"
#include "serializer.hpp"

namespace memlease::php {

// An item's bytes, as a PHP string, and its flags.
struct Stored {
  Zval bytes;
  std::uint32_t flags = 0;
};

// Turns PHP values into items, as php-memcached does.
struct Codec {
  // It may run the application's code, and so throw Bailout or PendingException.
  Stored encode(const zval* value) const;

  const Serializer* serializer = &Serializer::named("php");
  bool compresses = true;
};

// Turns the items of one call back into values.
class Decoder {
 public:
  explicit Decoder(const Codec& codec) : preferred_(*codec.serializer) {}

  // Undefined for no item, unknown flags, or bytes that are not what the flags say. Throws as
  // Codec::encode() does.
  Zval decode(const std::optional<ItemView>& item);

 private:
  Zval decode_bytes(std::uint32_t type, std::uint32_t method, std::string_view bytes);

  const Serializer& preferred_;
  std::optional<PlainReader> plain_reader_;
};

}  // namespace memlease::php
