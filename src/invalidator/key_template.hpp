#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memlease::invalidator {

// A key with places for column values, such as "user:{id}" or "email:{address:lower:url}".
// "{{" and "}}" stand for braces.
class KeyTemplate {
 public:
  enum class Filter { kLower, kUpper, kHex, kUrl, kUuid, kInet };

  struct Field {
    std::string column;  // In lower case.
    std::vector<Filter> filters;
    std::string text_after;
  };

  // The text of a column, or none for NULL.
  using Lookup = std::function<std::optional<std::string>(const std::string& column)>;

  // Throws std::invalid_argument, with the cause.
  explicit KeyTemplate(std::string_view text);

  // What every key starts with; the whole key if there are no fields.
  const std::string& prefix() const { return prefix_; }
  const std::vector<Field>& fields() const { return fields_; }

  // A row's key, which may be illegal as one; none if a column is NULL.
  // Throws Unreadable if a filter does not fit its value.
  std::optional<std::string> render(const Lookup& lookup) const;

 private:
  std::string prefix_;
  std::vector<Field> fields_;
};

}  // namespace memlease::invalidator
