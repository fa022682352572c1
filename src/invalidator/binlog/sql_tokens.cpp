#include "invalidator/binlog/sql_tokens.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "invalidator/text.hpp"

namespace memlease::invalidator {
namespace {

bool is_word_byte(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '_' || byte == '$' || byte >= 0x80;
}

bool is_blank(unsigned char byte) { return byte <= ' '; }

template <typename Predicate>
std::string_view take_while(std::string_view& sql, Predicate predicate) {
  const std::string_view taken(sql.begin(), std::ranges::find_if_not(sql, predicate));
  sql.remove_prefix(taken.size());
  return taken;
}

void skip_past(std::string_view& sql, std::string_view end, std::size_t from) {
  const std::size_t found = sql.find(end, from);
  sql.remove_prefix(found == std::string_view::npos ? sql.size() : found + end.size());
}

std::string take_quoted(std::string_view& sql, bool backslash_escapes) {
  const char quote = sql.front();
  std::string text;
  std::size_t i = 1;
  for (; i < sql.size(); ++i) {
    const bool more = i + 1 < sql.size();
    if (more && sql[i] == quote && sql[i + 1] == quote) {
      ++i;
    } else if (sql[i] == quote) {
      break;
    } else if (more && sql[i] == '\\' && quote != '`' && backslash_escapes) {
      text += sql[i++];
    }
    text += sql[i];
  }
  sql.remove_prefix(std::min(i + 1, sql.size()));
  return text;
}

// Returns false if `sql` starts with a token.
bool skip_filler(std::string_view& sql) {
  if (is_blank(sql.front())) {
    take_while(sql, is_blank);
  } else if (sql.starts_with("/*!") || sql.starts_with("/*M!")) {
    skip_past(sql, "!", 0);
    take_while(sql, [](char digit) { return digit >= '0' && digit <= '9'; });
  } else if (sql.starts_with("/*")) {
    skip_past(sql, "*/", 2);
  } else if (sql.starts_with("*/")) {
    sql.remove_prefix(2);
  } else if (sql.front() == '#' || (sql.starts_with("--") && sql.size() > 2 && is_blank(sql[2]))) {
    skip_past(sql, "\n", 0);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::vector<Token> tokenize(std::string_view sql, bool backslash_escapes) {
  std::vector<Token> tokens;
  int depth = 0;
  while (!sql.empty()) {
    if (skip_filler(sql)) continue;
    const char first = sql.front();
    if (is_word_byte(first)) {
      tokens.push_back({Token::Kind::kWord, ascii_lower(take_while(sql, is_word_byte)), depth});
    } else if (first == '`' || first == '"') {  // Double quotes make a name under ANSI_QUOTES.
      tokens.push_back(
          {Token::Kind::kQuotedName, ascii_lower(take_quoted(sql, backslash_escapes)), depth});
    } else if (first == '\'') {
      take_quoted(sql, backslash_escapes);
      tokens.push_back({Token::Kind::kString, "", depth});
    } else {
      if (first == ')') --depth;
      tokens.push_back({Token::Kind::kSign, std::string(1, first), depth});
      if (first == '(') ++depth;
      sql.remove_prefix(1);
    }
  }
  return tokens;
}

bool TokenReader::at(Words words, std::size_t ahead) const {
  return ahead < rest_.size() && rest_[ahead].kind != Token::Kind::kQuotedName &&
         std::ranges::find(words, rest_[ahead].text) != words.end();
}

bool TokenReader::take(Words words) {
  const bool found = at(words);
  if (found) rest_ = rest_.subspan(1);
  return found;
}

std::string TokenReader::take_text() {
  if (done()) return "";
  return std::exchange(rest_, rest_.subspan(1)).front().text;
}

bool TokenReader::take_parentheses() { return take({"("}) && skip_past({")"}); }

TokenReader TokenReader::take_until(Words words) {
  std::size_t count = 0;
  while (count < rest_.size() && (rest_[count].depth != 0 || !at(words, count))) ++count;
  return TokenReader(std::exchange(rest_, rest_.subspan(count)).first(count));
}

bool TokenReader::skip_past(Words words) {
  take_until(words);
  return take(words);
}

void TokenReader::skip_if_exists() {
  if (!take({"if"})) return;
  take({"not"});
  take({"exists"});
}

}  // namespace memlease::invalidator
