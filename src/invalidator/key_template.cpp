#include "invalidator/key_template.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "invalidator/filters.hpp"
#include "invalidator/text.hpp"
#include "memlease/key.hpp"

namespace memlease::invalidator {
namespace {

using Part = KeyTemplate::Part;
using TextState = Text::State;

// Each filter may triple a value, so these also bound the size of a key.
constexpr int kMaxDepth = 3;
constexpr std::size_t kMaxFilters = 4;

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  // Reads to the end or, within a filter's parentheses, past their ")}".
  std::vector<Part> parts(int depth) {
    if (depth > kMaxDepth) throw std::invalid_argument("filters are nested too deeply");
    std::vector<Part> read;
    while (depth == 0 ? !rest_.empty() : !take(")}")) {
      if (rest_.empty()) throw std::invalid_argument("a filter's '(' needs a ')}' to end it");
      const char next = rest_.front();
      if (take("{{") || take("}}") || (next != '{' && next != '}' && take({&next, 1}))) {
        if (read.empty() || read.back().literal.empty()) read.emplace_back();
        read.back().literal += next;
      } else {
        read.push_back(place(depth));
      }
    }
    return read;
  }

 private:
  bool take(std::string_view start) {
    const bool found = rest_.starts_with(start);
    if (found) rest_.remove_prefix(start.size());
    return found;
  }

  std::string take_name() {
    const std::string_view name = rest_.substr(0, rest_.find_first_of(":({}"));
    rest_.remove_prefix(name.size());
    return ascii_lower(trimmed(name));
  }

  Part place(int depth) {
    const auto expect = [this](std::string_view brace) {
      if (take(brace)) return;
      throw std::invalid_argument("a brace has no partner; write {{ or }} for the character");
    };
    expect("{");
    std::string name = take_name();
    Part part;
    if (take("(")) {
      part.filters = {find_filter(name)};
      part.inner = parts(depth + 1);
      if (part.inner.empty()) throw std::invalid_argument("a filter's parentheses are empty");
      return part;
    }
    while (take(":")) part.filters.push_back(find_filter(take_name()));
    expect("}");
    if (name.empty()) throw std::invalid_argument("braces must hold a column's name");
    if (part.filters.size() > kMaxFilters) throw std::invalid_argument("it has too many filters");
    part.column = std::move(name);
    return part;
  }

  std::string_view rest_;
};

void gather_columns(const std::vector<Part>& parts, std::vector<const Part*>& columns) {
  for (const Part& part : parts) {
    if (!part.column.empty()) columns.push_back(&part);
    gather_columns(part.inner, columns);
  }
}

Text render_parts(const std::vector<Part>& parts, const RowReader& row) {
  Text text = Text::whole("");
  for (const Part& part : parts) {
    if (!part.literal.empty()) {
      if (text.state == TextState::kWhole) text.bytes += part.literal;
      continue;
    }
    Text value = part.column.empty() ? render_parts(part.inner, row) : row(part.column);
    if (value.state == TextState::kNull) return value;
    if (value.state == TextState::kCutShort) text.state = TextState::kCutShort;
    if (text.state == TextState::kCutShort) continue;  // A later column may still be NULL.
    for (const KeyTemplate::Filter& filter : part.filters) value.bytes = filter.apply(value.bytes);
    text.bytes += value.bytes;
  }
  return text;
}

}  // namespace

KeyTemplate::KeyTemplate(std::string_view text) : open_ended_(text.ends_with('*')) {
  if (open_ended_) text.remove_suffix(1);
  parts_ = Parser(text).parts(0);
  std::string shortest;
  for (const Part& part : parts_) shortest += part.literal.empty() ? "0" : part.literal;
  if (!is_valid_key(shortest)) {
    throw std::invalid_argument("a key has 1 to 250 bytes, and no space or line break");
  }
}

std::vector<const Part*> KeyTemplate::columns() const {
  std::vector<const Part*> columns;
  gather_columns(parts_, columns);
  return columns;
}

Text KeyTemplate::render(const RowReader& row) const { return render_parts(parts_, row); }

}  // namespace memlease::invalidator
