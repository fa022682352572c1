#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace memlease::invalidator {

// What is known of a column's value, or of a key that is made of several.
struct Text {
  enum class State {
    kWhole,
    kNull,
    kCutShort,  // Only its start is known, which may be nothing.
  };

  State state = State::kCutShort;
  std::string bytes;

  static Text whole(std::string bytes) { return {State::kWhole, std::move(bytes)}; }
  static Text null() { return {State::kNull}; }
  static Text unknown() { return {}; }
};

// Gives a row's value in a column, whose name is in lower case. May throw Unreadable.
using RowReader = std::function<Text(const std::string& column)>;

// A key with places for column values: "user:{id}", "email:{address:lower:url}" or
// "page.{md5({id}:{lang}:)}". "{{" and "}}" stand for braces, and a last "*" for any ending.
class KeyTemplate {
 public:
  struct Filter {
    std::string_view name;
    std::string (*apply)(std::string_view);
  };

  // Fixed text, a column, or the parts between a filter's parentheses.
  struct Part {
    std::string literal;
    std::string column;  // In lower case.
    std::vector<Part> inner;
    std::vector<Filter> filters;

    std::string_view first_filter() const { return filters.empty() ? "" : filters.front().name; }
  };

  // Throws std::invalid_argument, with the cause.
  explicit KeyTemplate(std::string_view text);

  // Whether what render() gives stands for every key that starts with it.
  bool is_open_ended() const { return open_ended_; }

  // The fixed text that every key starts with.
  std::string_view prefix() const { return parts_.front().literal; }

  // The parts that are columns, at any depth.
  std::vector<const Part*> columns() const;

  // A row's key, which may be illegal as one. It is null if a column is, and is cut short before
  // the first place that is unknown. Throws Unreadable if a filter does not fit its value.
  Text render(const RowReader& row) const;

 private:
  std::vector<Part> parts_;
  bool open_ended_;
};

}  // namespace memlease::invalidator
