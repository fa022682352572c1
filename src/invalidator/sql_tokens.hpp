#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memlease::invalidator {

struct Token {
  enum class Kind { kWord, kQuotedName, kOther };

  Kind kind;
  std::string text;  // In lower case, and without its quotes. Empty for a string literal.
  int depth;         // The parentheses open around it.
};

// Splits SQL into tokens. Comments are dropped, except those that the server runs: /*! and /*M!.
std::vector<Token> tokenize(std::string_view sql);

}  // namespace memlease::invalidator
