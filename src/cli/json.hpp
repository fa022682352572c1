#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "memlease/connection.hpp"

namespace memlease::cli {

struct JsonField;
using JsonObject = std::vector<JsonField>;

struct JsonField {
  std::string name;
  // Text that is not UTF-8 is written in base64, as the field "<name>_base64". An empty optional is
  // null. Stats become an object, with numbers where they are numbers.
  std::variant<std::string, bool, std::optional<std::int64_t>, std::optional<double>, Stats,
               std::vector<JsonObject>>
      value;
};

template <typename Integer>
std::optional<std::int64_t> json_integer(Integer number) {
  return static_cast<std::int64_t>(number);
}

// Prints the object as one line of ASCII.
void print_json(const JsonObject& object);

}  // namespace memlease::cli
