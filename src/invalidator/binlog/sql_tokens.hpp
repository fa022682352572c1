#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memlease::invalidator {

struct Token {
  enum class Kind { kWord, kQuotedName, kString, kSign };

  Kind kind;
  std::string text;  // In lower case, and without its quotes. Empty for a string.
  int depth;         // The parentheses open around it.
};

// Splits SQL into tokens. Comments are dropped, except those that the server runs: /*! and /*M!.
// Whether a backslash escapes depends on the session's sql_mode.
std::vector<Token> tokenize(std::string_view sql, bool backslash_escapes);

// Takes tokens from the front.
class TokenReader {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit TokenReader(std::span<const Token> tokens) : rest_(tokens) {}

  bool done() const { return rest_.empty(); }
  const Token& next() const { return rest_.front(); }

  // Whether one of `words` stands there, unquoted.
  bool at(Words words, std::size_t ahead = 0) const;
  bool take(Words words);

  // Takes a token of any kind; gives empty text at the end.
  std::string take_text();

  // Takes a pair of parentheses with its contents, if one comes next.
  bool take_parentheses();

  // Takes all before the next of `words` outside parentheses, or all that is left.
  TokenReader take_until(Words words);

  // Moves past the next of `words` outside parentheses. Returns false, at the end, with none.
  bool skip_past(Words words);

  void skip_if_exists();

 private:
  std::span<const Token> rest_;
};

}  // namespace memlease::invalidator
